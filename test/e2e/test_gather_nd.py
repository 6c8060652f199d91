"""gather_nd against NumPy, and ranks as sizes."""

import numpy as np
import pytest
from cases import random_bits
from harness import abi
from harness.dtypes import assert_same_bits
from harness.library import CallError, Type


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("picks", [(), (0,), (3, 45)])
@pytest.mark.parametrize("mode", ["raise", "wrap", "clip"])
def test_slices(everywhere, count, picks, mode):
    data = np.asfortranarray(random_bits((5, 3, 37), "int32"))
    rng, reach = np.random.default_rng(count), 1 if mode == "raise" else 3
    sizes = data.shape[:count]
    indices = np.stack([rng.integers(-reach * n, reach * n, picks) for n in sizes])
    pairs = zip(indices, sizes, strict=True)
    expected = data[tuple(at.clip(0, n - 1) if mode == "clip" else at % n for at, n in pairs)]
    for given in (indices, indices.astype(np.float32)):
        assert_same_bits(everywhere("gather_nd", data, given, mode=mode), np.asarray(expected))


def test_no_coordinates_and_sixteen(everywhere):
    data = np.arange(2**16, dtype=np.int32).reshape((2,) * 16)
    assert everywhere("gather_nd", data, np.array([1, 0] * 8)) == 0xAAAA
    assert everywhere("gather_nd", np.array([4, 5]), np.zeros((0, 2), int)).tolist() == [[4, 5]] * 2


@pytest.mark.parametrize("rest", [(), (0,), (70,)])
def test_bad_coordinate(everywhere, rest):
    with pytest.raises(CallError, match=r"indices\[1, 2\] is 3, but axis 1 has size 3") as error:
        everywhere("gather_nd", np.zeros((4, 3, *rest)), np.array([[3, 0, 0, 9], [0, -3, 3, 0]]))
    assert error.value.status == abi.Status.INDEX


@pytest.mark.parametrize(
    "known",
    [[(4, 5, 6), (2, 7), None], [(4, 5, 6), (None, 7), (7, 6)], [(4, 5, None), (2, None), (7, 6)]],
)
def test_shapes(operators, known):
    status, types = operators["gather_nd"].infer([Type("int32", s) for s in known], {})
    assert (status, [t.shape for t in types]) == (abi.Status.OK, [(4, 5, 6), (2, 7), (7, 6)])


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ([(4, 5), (3, 7)], r"'data' has rank 2, .*leading... has rank 3 from 'indices'"),
        ([None, (17,)], r"the rank of leading .*more than .*axis 0 of 'indices' has size 17"),
    ],
)
def test_conflicts(operators, known, message):
    with pytest.raises(CallError, match=message):
        operators["gather_nd"].infer([Type("int32", s) for s in known], {})
