"""Parameters that are given as tensors, against the same calls with scalars."""

import numpy as np
import pytest
from harness import abi
from harness.dtypes import FLOATS, INTEGERS, assert_same_bits, cast
from harness.library import CallError, Type

NORMAL = "random_normal_tensors"


def draw_one_by_one(everywhere, name, shape, **params):
    """Each element from the call with its own parameters as scalars."""
    columns = np.stack([np.broadcast_to(value, shape) for value in params.values()], -1)
    expected = None
    for values in np.unique(columns.reshape(-1, len(params)), axis=0):
        whole = everywhere(name, shape=shape, **dict(zip(params, values.tolist(), strict=True)))
        expected = whole if expected is None else expected
        expected = np.where((columns == values).all(-1), whole, expected)
    return expected


@pytest.mark.parametrize(
    ("loc", "scale"),
    [((3, 4, 37), ()), ((37,), (4, 1)), ((3, 1, 1), None), (None, (4, 1)), ((1,), None)],
)
def test_broadcasts(everywhere, loc, scale):
    rng = np.random.default_rng(0)
    loc, scale = (2.5 if each is None else rng.choice([1.0, 3.0], each) for each in (loc, scale))
    loc, scale = (np.array(x) if isinstance(x, np.generic) else x for x in (loc, scale))
    expected = draw_one_by_one(everywhere, "random_normal", (3, 4, 37), loc=loc, scale=scale)
    assert_same_bits(everywhere(NORMAL, loc, scale, shape=(3, 4, 37)), expected)


def test_int_parameters_stay_exact(everywhere):
    low = np.array([[2**62], [2**62 + 1]])
    actual = everywhere("random_randint_tensors", low, 2**62 + 2, shape=(2, 99), dtype="int64")
    assert [set(row) for row in actual.tolist()] == [{2**62, 2**62 + 1}, {2**62 + 1}]


@pytest.mark.parametrize("dtype", [*FLOATS, *INTEGERS])
def test_each_has_its_own_dtype(everywhere, dtype):
    loc, scale = np.array([1.0, 2, 100]), np.array([[0.5], [8]])
    assert_same_bits(everywhere(NORMAL, cast(loc, dtype), scale), everywhere(NORMAL, loc, scale))


@pytest.mark.parametrize(
    ("out", "params", "expected"),
    [(None, {}, (4, 3)), ((2, 4, 3), {}, (2, 4, 3)), (None, {"shape": (5, 4, 3)}, (5, 4, 3))],
)
def test_output_shape(operators, out, params, expected):
    known = [Type("int8", (3,)), Type("float64", (4, 1)), Type(None, out)]
    status, types = operators[NORMAL].infer(known, params)
    assert (status, types[2]) == (abi.Status.OK, Type("float32", expected))


@pytest.mark.parametrize(
    ("loc", "scale", "shape", "message"),
    [
        (0.0, [[1.0], [-1], [-2]], (3, 70), r"scale\[1, 0\] is -1, but the rule is scale >= 0 "),
        (0.0, [[1.0], [-1], [-2]], (3, 0), r"scale\[1, 0\] is -1, "),
        (0.0, [1.0, -1], (0, 2), r"scale\[1\] is -1, "),
        ([[[0.0]], [[1]]], [1.0, -1, 1], (2, 0, 3), r"scale\[1\] is -1, "),
        ([0, np.nan], 1.0, (4, 2), r"loc\[1\] is nan, but it must be finite"),
        ([[[0.0]], [[1e39]]], [[1.0]] * 3, (2, 3, 5), r"loc\[1, 0, 0\] is 1e\+39, which overflows"),
        ([0.0, 1], -2.0, (2,), "scale is -2, but the rule"),
        ([0.0, 1], 1.0, (2, 1), "(conflict: )?axis 0 of 'loc' has size 2, but axis 1 of param"),
    ],
)
def test_errors(everywhere, loc, scale, shape, message):
    inputs = [np.array(each) if isinstance(each, list) else each for each in (loc, scale)]
    with pytest.raises(CallError, match=f"^random_normal: {message}"):
        everywhere(NORMAL, *inputs, shape=shape)


def test_shard(everywhere):
    loc = np.arange(9.0)[:, None]
    whole = everywhere(NORMAL, loc, 2.0, shape=(9, 50))
    part = everywhere(NORMAL, loc[2:6], 2.0, shape=(4, 33), shard=((9, 50), (2, 7)))
    assert_same_bits(part, whole[2:6, 7:40])


def test_own_spec(everywhere):
    w, slope = np.ones((2, 3, 40), np.float32), np.full((2, 3, 40), 4, np.float32)
    rate = np.array([1, 2, 3], np.uint8)
    out, _ = everywhere("descend_tensors", w, slope, rate)
    assert_same_bits(out, w - rate[:, None] * slope)
    with pytest.raises(CallError, match=r"^descend: rate\[0\] is 0, but the rule is rate > 0"):
        everywhere("descend_tensors", w, slope, rate - 1)
