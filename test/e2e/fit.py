"""Tests of whether samples follow a law. Each gives a p-value, to compare with ALARM."""

import numpy as np
from harness.dtypes import bits_of, cast, name_of, widen
from scipy import stats

# The chance that one check fails a right sampler.
ALARM = 1e-7
# The same chance, in standard deviations of a normal statistic.
ALARM_SIGMAS = stats.norm.isf(ALARM / 2)
# Fewer than this in a bin would make the chi-squared law inexact as far out as ALARM.
LEAST_EXPECTED = 200
LEAST_NORMAL = {"float16": 2.0**-14, "float64": 2.0**-1022}


def values_of(samples):
    """In a dtype that NumPy sorts quickly."""
    return widen(samples) if samples.itemsize == 2 else samples


def next_values(values, dtype):
    """The value of the float dtype after each one. None is 0."""
    narrow = cast(values, dtype)
    bits = bits_of(narrow)
    return widen(np.where(values > 0, bits + 1, bits - 1).view(narrow.dtype))


def is_discrete(oracle):
    return hasattr(oracle, "pmf")


def combine(*pvalues):
    """Bonferroni's bound. A NaN stays one, and so passes no comparison."""
    return np.min(pvalues) * len(pvalues)


def count_pvalue(observed, trials, chance):
    """Exact and two-sided."""
    at_least = stats.binom.sf(np.subtract(observed, 1), trials, chance)
    return 2 * np.minimum(stats.binom.cdf(observed, trials, chance), at_least)


class Histogram:
    """Counts samples between the quantiles of a pilot sample, which is independent of them.

    Bins so chosen suit any law and dtype, and reach as far into the tails as the pilot does.
    If the sampler cuts a tail short, the last bin holds far fewer samples than it should.
    """

    def __init__(self, pilot, oracle):
        dtype, pilot = name_of(pilot), np.sort(values_of(pilot.ravel()))
        tail = 3 ** np.arange(int(np.log(pilot.size / 50) / np.log(3)) + 1)
        ranks = [*(tail - 1), *np.linspace(0, pilot.size, 51)[1:-1].astype(int), *-tail]
        self.tops = np.unique(pilot[ranks]).astype(np.float64)
        if is_discrete(oracle):
            self.tops = np.union1d(self.tops, self.tops[:1] - 1)
            edges = self.tops
        else:
            # Subnormal values, which have few digits, share a bin with 0.
            least = LEAST_NORMAL.get(dtype, 2.0**-126)
            tops = np.where(abs(self.tops) < least, least, self.tops)
            tops = np.unique(tops[np.isfinite(tops)])
            beyond = next_values(tops, dtype)
            inside = np.isfinite(beyond) & (beyond <= oracle.support()[1])
            # A bin ends where rounding to the dtype does.
            self.tops = tops[inside]
            edges = (self.tops.astype(np.longdouble) + beyond[inside]) / 2
        precise = getattr(oracle, "takes_long_doubles", False)
        self.chances = oracle.cdf(edges if precise else edges.astype(np.float64))
        self.support = oracle.support()
        self.at_most = np.zeros(len(edges), np.int64)
        self.count = 0

    def add(self, samples):
        ordered = np.sort(values_of(samples.ravel()))
        # NaN sorts last.
        least, greatest = ordered[[0, -1]].tolist()
        assert self.support[0] <= least <= greatest <= self.support[1]
        self.at_most += np.searchsorted(ordered, self.tops.astype(ordered.dtype), side="right")
        self.count += ordered.size

    def chi_squared(self):
        expected, observed = [0.0], [0]
        for chance, at_most in zip(self.chances, self.at_most, strict=True):
            total = chance * self.count
            if min(total - expected[-1], self.count - total) >= LEAST_EXPECTED:
                expected.append(total)
                observed.append(at_most)
        if len(expected) == 1:
            return 1.0
        bins = (np.diff([*totals, self.count]) for totals in (observed, expected))
        return stats.chisquare(*bins).pvalue

    def pvalue(self):
        """Of the chi-squared test, and of an exact test of the count up to each edge."""
        at_edges = combine(*count_pvalue(self.at_most, self.count, self.chances))
        return combine(self.chi_squared(), at_edges)


def fit(samples, oracle):
    """Of samples from one law. The first fifth is the pilot."""
    pilot, rest = np.split(samples.ravel(), [samples.size // 5])
    histogram = Histogram(pilot, oracle)
    histogram.add(rest)
    return histogram.pvalue()


def to_uniform(samples, oracle):
    """Each sample's place in its own law, drawn evenly from those that round to the sample."""
    values = samples.astype(np.float64)
    if is_discrete(oracle):
        start, end = values - 1, values
    else:
        start, end = ((values + np.nextafter(samples, to)) / 2 for to in (-np.inf, np.inf))
    start, end = oracle.cdf(start), oracle.cdf(end)
    return start + (end - start) * np.random.default_rng(0xF17).random(samples.shape)


def fit_counts(observed, chances=None):
    """Of counts in a few classes, which are equally likely by default."""
    observed = np.ravel(observed)
    chances = np.ones(observed.size) if chances is None else np.ravel(chances)
    assert not observed[chances == 0].any()
    expected = chances[chances > 0] / chances.sum() * observed.sum()
    assert expected.min() >= LEAST_EXPECTED / 4
    return stats.chisquare(observed[chances > 0], expected).pvalue
