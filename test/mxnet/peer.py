"""Calls MXNet on NumPy arrays."""

import mxnet as mx
import numpy as np


def to_mxnet(array):
    return mx.nd.array(array, dtype=np.asarray(array).dtype)


def theirs(name, *inputs, **params):
    """Takes a name under `mx.nd`, such as "random.normal_like"."""
    function = mx.nd
    for part in name.split("."):
        function = getattr(function, part)
    result = function(*map(to_mxnet, inputs), **params)
    return [x.asnumpy() for x in result] if isinstance(result, list | tuple) else result.asnumpy()


def assert_same_type(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)


def assert_same(actual, expected):
    assert_same_type(actual, expected)
    np.testing.assert_array_equal(actual, expected)
