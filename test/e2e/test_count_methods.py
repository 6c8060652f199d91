"""The parts of the counts' methods, to more digits than samples could show."""

import mpmath
import numpy as np
import pytest
from scipy import stats

SLOTS = 2048


@pytest.mark.parametrize(
    ("n", "p", "tolerance"),
    [(20, 0.5, 1e-12), (700, 0.125, 1e-12), (2**30, 2**-20, 1e-12), (4e15, 0.3, 2e-8)],
)
def test_masses_against_mpmath(everywhere, n, p, tolerance):
    mean = n * p
    counts = np.unique(np.clip(np.round(mean + np.linspace(-7, 7, 57) * mean**0.5), 0, n))
    of_poisson, of_binomial = everywhere("count_masses", counts, n=n, p=p)
    with mpmath.workdps(50):
        rate, chance = mpmath.mpf(mean), mpmath.mpf(p)
        for k, poisson, binomial in zip(map(int, counts), of_poisson, of_binomial, strict=True):
            exact = mpmath.exp(k * mpmath.log(rate) - rate - mpmath.loggamma(k + 1))
            assert abs(poisson / exact - 1) < 1e-12
            exact = mpmath.binomial(int(n), k) * chance**k * (1 - chance) ** (int(n) - k)
            assert abs(binomial / exact - 1) < tolerance


@pytest.mark.parametrize(
    "law",
    [
        stats.poisson(1e-6),
        stats.poisson(4),
        stats.poisson(19_000),
        stats.binom(1, 0.5),
        stats.binom(700, 0.1),
        stats.nbinom(5, 0.3),
        stats.nbinom(0.02, 0.02),
    ],
)
def test_table_holds_each_chance_to_its_last_bit(fastest, law):
    """Among words with the same low bits, the count changes at most once. Bisection finds where."""
    params = {"mean": law.mean(), "dispersion": law.var() / law.mean()}

    def look_up(high):
        words = np.tile(high * SLOTS + np.arange(SLOTS), 8)
        return fastest("count_chances", words, **params)[:SLOTS].astype(np.int64)

    span = 2**32 // SLOTS
    first, last = look_up(0), look_up(span - 1)
    kept = np.zeros(SLOTS, np.int64)
    for step in span >> np.arange(1, span.bit_length()):
        kept += step * (look_up(kept + step) == first)
    size = max(first.max(), last.max()) + 100
    words = np.bincount(first, kept + 1, size) + np.bincount(last, span - 1 - kept, size)
    assert abs(words - law.pmf(np.arange(size)) * 2**32).max() < 1.1
