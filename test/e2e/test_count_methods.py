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


def words_around_steps(rate, rng):
    """Words on both sides of where the count steps up, and the count of each."""
    reach = 9 * rate**0.5 + 25
    counts = np.arange(max(int(rate - reach), 0), int(rate + reach))
    # SciPy's distribution function loses too many digits in the tail of a large rate.
    sums = np.cumsum(np.cumprod(np.r_[1, np.longdouble(rate) / counts[1:]]))
    # The greatest word that gives each count or less, with its fraction.
    steps = np.float64(sums / sums[-1] * 2**32 - 0.5)
    distances = np.r_[0, 1, rng.integers(-(2 ** np.arange(2, 20, 2)), 2 ** np.arange(2, 20, 2))]
    chosen = np.floor(rng.permutation(steps)[:200])
    words = np.unique(np.clip(np.add.outer(chosen, distances), 0, 2**32 - 1))
    # An error of 1e-12 may move a word that lies right on a step.
    below, above = (np.searchsorted(steps, words + slack) for slack in (-0.01, 0.01))
    return words[below == above].astype(np.int64), counts[below[below == above]]


def check_poisson_quantiles(run, rates):
    rng = np.random.default_rng(1)
    words, counts = zip(*(words_around_steps(rate, rng) for rate in rates), strict=True)
    found = run("poisson_quantiles", np.concatenate(words), np.repeat(rates, [*map(len, words)]))
    np.testing.assert_array_equal(found, np.concatenate(counts))


def test_poisson_steps_at_the_right_word(fastest):
    # The estimate is worst where its range of counts and that of quantiles end together.
    rates = np.r_[np.geomspace(1e-3, 8e6, 1000), np.linspace(1, 70, 3000)]
    check_poisson_quantiles(fastest, rates)


def test_poisson_steps_where_its_methods_meet(everywhere):
    check_poisson_quantiles(everywhere, np.array([0, 1e-300, 1e-9, 4, 44, 45, 63.999, 64, 8e6]))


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
