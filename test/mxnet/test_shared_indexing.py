"""The same arguments give the same elements, and the same gradients."""

import mxnet as mx
import numpy as np
import pytest
from peer import assert_same, theirs, to_mxnet

RNG = np.random.default_rng(0)
SHAPE = (4, 5, 6)
AXES = range(-3, 3)
MODES = ["wrap", "clip"]
DTYPES = ["int8", "uint8", "int32", "int64", "float16", "float32", "float64"]


def numbers(shape, dtype="float32"):
    """Their sums are exact in any order."""
    return RNG.integers(0, 20, shape).astype(dtype)


def indices(shape, dtype="int32", low=-9, high=9):
    return RNG.uniform(low, high, shape).astype(dtype)


def assert_same_gradient(ours, name, index, req, **params):
    data = to_mxnet(numbers(SHAPE))
    data.attach_grad(req)
    out = numbers(SHAPE)
    data.grad[:] = out
    with mx.autograd.record():
        result = getattr(mx.nd, name)(data, to_mxnet(index), **params)
    incoming = numbers(result.shape)
    result.backward(to_mxnet(incoming))
    ours(f"{name}_backward", incoming, index, shape=SHAPE, req=req, out=out, **params)
    assert_same(out, data.grad.asnumpy())


def without_axis(axis):
    return tuple(np.delete(SHAPE, axis))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("axis", AXES)
@pytest.mark.parametrize("index_dtype", ["int32", "int64", "float32", "float64"])
def test_take(ours, index_dtype, axis, mode):
    inputs = numbers(SHAPE), indices((3, 7), index_dtype)
    params = {"axis": axis, "mode": mode}
    assert_same(ours("take", *inputs, **params), theirs("take", *inputs, **params))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("name", "shape"), [("take", (7,)), ("pick", SHAPE[:2]), ("gather_nd", (2, 7))]
)
def test_dtypes_and_default_axes(ours, name, shape, dtype):
    inputs = numbers(SHAPE, dtype), indices(shape, low=0, high=4)
    assert_same(ours(name, *inputs), theirs(name, *inputs))


@pytest.mark.parametrize("req", ["write", "add"])
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("axis", AXES)
def test_take_gradient(ours, axis, mode, req):
    assert_same_gradient(ours, "take", indices((3, 7)), req, axis=axis, mode=mode)


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("axis", AXES)
def test_pick_and_its_gradient(ours, axis, mode, keepdims):
    inputs = numbers(SHAPE), indices(without_axis(axis), "float32")
    params = {"axis": axis, "mode": mode, "keepdims": keepdims}
    assert_same(ours("pick", *inputs, **params), theirs("pick", *inputs, **params))
    for req in ["write", "add"]:
        assert_same_gradient(ours, "pick", inputs[1], req, **params)


@pytest.mark.parametrize("coordinates", [1, 2, 3])
def test_gather_nd_and_its_gradient(ours, coordinates):
    inputs = numbers(SHAPE), indices((coordinates, 3, 7), low=-4, high=4)
    assert_same(ours("gather_nd", *inputs), theirs("gather_nd", *inputs))
    for req in ["write", "add"]:
        assert_same_gradient(ours, "gather_nd", inputs[1] % 4, req)


@pytest.mark.parametrize("dtype", DTYPES)
def test_scatter_nd(ours, dtype):
    inputs = numbers((3, 6), dtype), np.array([[0, 3, 3], [4, 0, 1]])
    assert_same(
        ours("scatter_nd", *inputs, shape=SHAPE), theirs("scatter_nd", *inputs, shape=SHAPE)
    )


@pytest.mark.parametrize(
    "params", [{}, *({"on_value": 8, "off_value": 1, "dtype": dtype} for dtype in DTYPES)]
)
def test_one_hot(ours, params):
    index = indices((3, 7), "float32")
    assert_same(
        ours("one_hot", index, depth=5, **params), theirs("one_hot", index, depth=5, **params)
    )


@pytest.mark.parametrize("axis", range(3))
def test_cumsum(ours, axis):
    terms = numbers(SHAPE, "int32")
    assert_same(ours("cumsum", terms, axis=axis), theirs("cumsum", terms, axis=axis))
