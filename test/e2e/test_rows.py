"""The modules reduce, sort and select against NumPy, through the row_* operators."""

import numpy as np
import pytest
from cases import random_bits
from harness.dtypes import assert_same_bits
from harness.library import CallError


def normal(shape):
    return np.random.default_rng(0).standard_normal(shape).astype(np.float32)


def stable_order(x):
    return np.argsort(x, axis=1, kind="stable")


# Both sides of each change of method or of tile.
REDUCED = [(0, 5), (700, 1), (3, 32), (70, 33), (3, 64), (3, 65), (2, 257), (5, 512)]
REDUCED += [(2, 2048), (2, 2049), (1, 20000)]


@pytest.mark.parametrize("shape", REDUCED)
def test_totals(everywhere, shape):
    for x in (random_bits(shape, "int64"), normal(shape)):
        total, least, most = everywhere("row_totals", x)
        assert_same_bits(least, x.min(1))
        assert_same_bits(most, x.max(1))
        if x.dtype == np.int64:
            assert_same_bits(total, x.sum(1))
        else:
            error = np.abs(total - x.sum(1, np.float64))
            assert (error <= 4 * 2.0**-24 * np.abs(x).sum(1)).all()


@pytest.mark.parametrize("n", [5, 100, 5000])
def test_totals_spread_nan(everywhere, n):
    x = normal((3, n))
    x[0, 0] = x[1, -1] = np.nan
    for result in everywhere("row_totals", x):
        assert np.isnan(result).tolist() == [True, True, False]


def test_empty_rows_total_zero(everywhere):
    assert not np.any(everywhere("row_totals", normal((3, 0))))


def test_long_sum_keeps_its_digits(cpu):
    """A running float32 sum of these is 9% off. The row also has more tiles than one holds."""
    x = np.broadcast_to(np.float32(0.1), (1, 10**7))
    assert cpu("row_totals", x)[0] == pytest.approx(1e6, rel=3e-7)


@pytest.mark.parametrize("shape", [(0, 9), (2, 0), (300, 3), (3, 128), (3, 129), (2, 4200)])
def test_sort(everywhere, shape):
    for x in (random_bits(shape, "int64"), normal(shape).round(1)):
        assert_same_bits(everywhere("row_order", x), stable_order(x))


def test_sort_special_floats(everywhere):
    values = np.float32([0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 1e-45, -1e-45, 1, -1])
    x = np.random.default_rng(0).choice(values, (1, 500))
    assert_same_bits(everywhere("row_order", x), stable_order(x))


@pytest.mark.parametrize("threads", [1, 3])
def test_sort_and_select_many_tiles(cpu, threads):
    x = normal((2, 300_000)).round(3)
    context = {"num_threads": threads}
    assert_same_bits(cpu("row_order", x, context=context), stable_order(x))
    assert_same_bits(cpu("row_top_k", x, k=3000, context=context), stable_order(-x)[:, :3000])


@pytest.mark.parametrize(
    ("n", "k"), [(0, 0), (5, 5), (128, 3), (129, 3), (300, 0), (300, 149), (300, 150), (9000, 600)]
)
def test_top_k(everywhere, n, k):
    rising = np.arange(n, dtype=np.float32)
    x = np.stack([normal(n).round(1), rising, -rising, 0 * rising])
    assert_same_bits(everywhere("row_top_k", x, k=k), stable_order(-x)[:, :k])


def test_top_k_of_too_few(everywhere):
    with pytest.raises(CallError, match=r"k is 6, but axis 1 of 'x' has size 5 \[k_fits_row\]"):
        everywhere("row_top_k", normal((2, 5)), k=6)
