"""Optional inputs, counts, updated outputs, and parameters that are arrays."""

import inspect

import numpy as np
import opkiln as ok
import pytest
import torch
from numpy.testing import assert_array_equal


def test_optional_inputs_come_last(roles):
    signature = "(a, ids, extra=0, get_negated=False, gain=None, shift=None, *, out=None)"
    assert str(inspect.signature(roles.shifted_rows)) == signature
    assert "gain: Any = None" in ok.stubs(roles)
    assert_array_equal(roles.shifted_rows([7, 8], [1], 100), [108])
    assert_array_equal(roles.shifted_rows([7, 8], [1], gain=None, shift=None), [8])
    assert_array_equal(roles.shifted_rows([7, 8], [1], 0, False, np.array([2], np.int32), 1), [17])
    with pytest.raises(ValueError, match="'gain' is given without 'shift'"):
        roles.shifted_rows([7, 8], [1], gain=[2])


def test_output_on_request(roles):
    out, negated = np.zeros((2, 1), np.int64)
    assert roles.shifted_rows(5, [3], out=out) is out
    assert_array_equal(roles.shifted_rows(5, [2], get_negated=True), [[2], [-2]])
    roles.shifted_rows(5, [1], get_negated=True, out=(None, negated))
    assert_array_equal([out, negated], [[3], [-1]])


@pytest.mark.parametrize("count", [10**12, np.int64(10**12), np.array(10**12)])
def test_count(roles, count):
    assert_array_equal(roles.shifted_rows(count, [-1]), [10**12 - 1])


@pytest.mark.parametrize(
    ("count", "error", "rule"), [(-1, ValueError, "at least 0"), (2.0, TypeError, "a count or")]
)
def test_bad_count(roles, count, error, rule):
    with pytest.raises(error, match=f"a is {count}, but it must be {rule}"):
        roles.shifted_rows(count, [0])


def test_updates(roles):
    w, total = np.array([1, 2], np.float32), np.ones(2, np.float32)
    out, _ = roles.descend(w, [4, 8], 0.5, "add", out=(w, total))
    assert out is w
    assert_array_equal([w, total], [[-1, -2], [3, 5]])
    with pytest.raises(TypeError, match="req is 'add', but there is no array to add to"):
        roles.descend(w, w, req="add")


@pytest.mark.parametrize("wrap", [list, np.array, torch.tensor])
def test_parameters_as_arrays(wrap):
    drawn = ok.ops.random_normal(loc=wrap([[1], [5]]), scale=2.0, shape=(2, 9), rng=ok.Rng(1))
    assert isinstance(drawn, torch.Tensor if wrap is torch.tensor else np.ndarray)
    for row, loc in enumerate([1, 5]):
        assert_array_equal(drawn[row], ok.ops.random_normal(loc, 2, (2, 9), rng=ok.Rng(1))[row])


def test_shape_of_a_broadcast():
    assert ok.ops.random_normal(np.zeros(3), [[1], [2]]).shape == (2, 3)
    assert ok.ops.random_normal(scale=[1, 2], out=np.empty((4, 2))).shape == (4, 2)
    assert_array_equal(ok.ops.random_randint([2**62], 2**62 + 1, dtype="int64"), [2**62])
    with pytest.raises(ValueError, match=r"random_normal: scale\[1\] is -1"):
        ok.ops.random_normal(scale=[1, -1])


def test_inference(roles):
    types = ok.infer(roles.shifted_rows, {"a": 5, "ids": ok.Type(shape=(3,))})
    assert list(types) == ["a", "ids", "out"]
    assert types["out"] == ok.Type("int64", (3,))
    types = ok.infer(ok.ops.random_normal, {"scale": ok.Type("int8", (4, 1))})
    assert types["out"] == ok.Type("float32", (4, 1))
