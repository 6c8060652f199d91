"""Tensors whose positions do not fit in 31 or 32 bits. No test takes more than 9 GiB."""

import numpy as np
import pytest
from harness.dtypes import assert_same_bits
from harness.library import CallError

WIDTH = 1000
ROWS = 2**31 // WIDTH + 1000
# The first row, the one that holds element 2^31, and the last.
MARKED = np.array([0, 2**31 // WIDTH, ROWS - 1], np.int32)
MARKS = np.random.default_rng(0).integers(1, 256, (3, WIDTH), np.uint8)


def test_reading_far_elements(backend):
    table = np.zeros((ROWS, WIDTH), np.uint8)
    table[MARKED] = MARKS
    assert_same_bits(backend("take", table, MARKED), MARKS)
    assert_same_bits(backend("take", table.T, MARKED, axis=1), MARKS.T)
    positions = MARKED[:, None] * np.int64(WIDTH) + np.arange(WIDTH)
    assert_same_bits(backend("take", table.ravel(), positions), MARKS)
    assert_same_bits(backend("pick", table, np.resize(MARKED, WIDTH), axis=0)[2::3], MARKS[2, 2::3])
    assert_same_bits(backend("gather_nd", table, np.stack([MARKED, [5, 5, 5]])), MARKS[:, 5])


def test_a_stride_beyond_32_bits(cpu):
    out = np.zeros((2, 2**32 + 64), np.uint8)[:, :100]
    cpu("random_randint", out=out, low=0, high=200)
    assert_same_bits(out, cpu("random_randint", shape=(2, 100), dtype="uint8", low=0, high=200))


@pytest.mark.parametrize(
    ("name", "dtype", "count", "params"),
    [
        ("random_randint", "uint8", 2**32 + 5000, {"low": 1, "high": 200}),
        ("random_uniform", "float16", 2**31 + 5000, {"low": 1, "high": 2}),
    ],
)
def test_drawing_a_long_tensor(fastest, name, dtype, count, params):
    out = np.zeros(count, dtype)
    fastest(name, out=out, **params)
    assert np.count_nonzero(out.view(f"u{out.itemsize}")) == count
    for start in (0, 2**31 - 2000, count - 7000):
        part = fastest(name, shape=(7000,), dtype=dtype, shard=((count,), (start,)), **params)
        assert_same_bits(out[start : start + 7000], part)


def test_a_long_list_of_indices(fastest):
    table, indices = np.array([7, 9], np.uint8), np.zeros(2**31 + 100, np.int8)
    out = np.zeros(indices.size, np.uint8)
    indices[-3] = 1
    fastest("take", table, indices, out=out)
    assert out[-4:].tolist() == [7, 9, 7, 7]
    assert out.min() == 7
    indices[-2] = 5
    with pytest.raises(CallError, match=rf"indices\[{indices.size - 2}\] is 5"):
        fastest("take", table, indices, out=out)


def test_scattering_far_rows(fastest):
    out = np.ones((ROWS, WIDTH), np.float16)
    fastest("take_backward", MARKS.astype(np.float16), MARKED, out=out)
    assert (out[MARKED] == MARKS).all()
    assert np.count_nonzero(out.view(np.uint16)) == MARKS.size


def test_a_long_running_sum(fastest):
    out = np.zeros(2**31 + 1000, np.int32)
    fastest("cumsum", np.broadcast_to(np.int32(1), out.shape), out=out)
    positions = np.r_[: out.size : 999_983, 2**31 - 5000 : out.size]
    assert_same_bits(out[positions], (positions + 1).astype(np.int32))
