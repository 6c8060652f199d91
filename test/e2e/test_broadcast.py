"""Inputs that broadcast, and pick, against NumPy."""

import itertools

import numpy as np
import pytest
from cases import random_bits
from harness import abi
from harness.backends import allocate
from harness.dtypes import assert_same_bits
from harness.library import CallError, Type

SHAPES = [(), (1,), (0,), (70,), (3, 1), (1, 70), (3, 70), (2, 1, 1), (2, 1, 70), (4, 1)]


def test_every_pair_of_shapes(everywhere):
    for first, second in itertools.product(SHAPES, repeat=2):
        a = random_bits(first[::-1], "int32").T
        b = np.asarray(np.random.default_rng(0).integers(1, 99, second, np.int32))
        try:
            expected = np.asarray(a // b)
        except ValueError:
            with pytest.raises(CallError, match=r"of 'b' has size .* of 'a' has size .*must be 1"):
                everywhere("broadcast_divide", a, b)
        else:
            assert_same_bits(everywhere("broadcast_divide", a, b), expected, f"{first}, {second}")


def test_output_may_be_larger_but_not_smaller(backend):
    a, b = np.array([6, 9], np.int32), np.array(3, np.int32)
    out = backend("broadcast_divide", a, b, out=allocate((2, 2), "int32"))
    assert out.tolist() == [[2, 3], [2, 3]]
    for shape, message in [((), "'a' has rank 1"), ((2, 1), "axis 0 of 'a' has size 2")]:
        with pytest.raises(CallError, match=message):
            backend("broadcast_divide", a, b, out=allocate(shape, "int32"))


def test_error_names_the_inputs_own_element(everywhere):
    b = np.ones((3, 1, 4), np.int32)
    b[2, 0, 1] = 0
    with pytest.raises(CallError, match=r"b\[2, 0, 1\] is 0"):
        everywhere("broadcast_divide", np.ones((2, 1, 5, 1), np.int32), b)


@pytest.mark.parametrize(
    ("known", "refined"),
    [
        ([(None, 3), (1,), None], [(None, 3), (1,), (None, 3)]),
        ([None, (3,), None], [None, (3,), None]),
        ([(None, None), (), (1, 3)], [(1, None), (), (1, 3)]),
    ],
)
def test_partial_shapes(operators, known, refined):
    status, types = operators["broadcast_divide"].infer([Type(None, s) for s in known], {})
    assert (status, [t.shape for t in types]) == (abi.Status.INCOMPLETE, refined)


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("mode", ["raise", "wrap", "clip"])
@pytest.mark.parametrize("dtype", ["uint8", "float64"])
def test_pick(everywhere, dtype, mode, axis, keepdims):
    data = random_bits((5, 37, 21), dtype)
    n, shape = data.shape[axis], np.delete(data.shape, axis)
    reach = n if mode == "raise" else 3 * n
    whole = np.random.default_rng(1).integers(-reach, reach, shape)
    for index in (whole, whole[0], whole[:, :1]):
        at = np.broadcast_to(index.clip(0, n - 1) if mode == "clip" else index % n, shape)
        expected = np.take_along_axis(data, np.expand_dims(at, axis), axis)
        actual = everywhere("pick", data, index, axis=axis, keepdims=keepdims, mode=mode)
        assert_same_bits(actual, expected if keepdims else expected.squeeze(axis))


def test_pick_names_a_bad_index(everywhere):
    with pytest.raises(CallError, match=r"index\[1\] is 4, but axis 2 of 'data' has size 4"):
        everywhere("pick", np.zeros((3, 2, 4)), np.array([0, 4]))


@pytest.mark.parametrize(("keepdims", "out"), [(False, (None, 3)), (True, (None, 1, 3))])
def test_pick_shapes(operators, keepdims, out):
    known = [Type(None, (None, 3, 3)), Type(None, (None, 3))]
    status, types = operators["pick"].infer(known, {"axis": 1, "keepdims": keepdims})
    assert (status, types[2].shape) == (abi.Status.INCOMPLETE, out)
