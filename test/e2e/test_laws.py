"""The samplers against SciPy's distributions.

Seeds are fixed, so a result never changes by chance. Were they drawn afresh, each of the
fewer than 500 checks would fail with probability ALARM, and the file with under 1 in 2000.
"""

import numpy as np
import pytest
from harness import abi
from harness.backends import allocate
from harness.dtypes import FLOATS, bits_of, cast, widen
from scipy import stats

ALARM = 1e-6
# The same chance, in standard deviations of a normal statistic.
ALARM_SIGMAS = stats.norm.isf(ALARM / 2)
COUNT = 200_000
TAILS = np.array([1e-4, 2e-4, 4e-4, 8e-4, 2e-3, 5e-3])
QUANTILES = np.concatenate([TAILS, np.linspace(0, 1, 51)[1:-1], 1 - TAILS])


@pytest.fixture(scope="module")
def fastest(open_backend, pytestconfig):
    """For large samples. Other tests show that every back end gives its bits."""
    return open_backend(pytestconfig.option.device or "cpu")


def fit(samples, law, dtype):
    """The p-value of a chi-squared test, over bins that end where rounding to the dtype does."""
    below = cast(law.ppf(QUANTILES), dtype)
    # Subnormal values share one bin with 0.
    least = {"float16": 2.0**-14, "float64": 2.0**-1022}.get(dtype, 2.0**-126)
    below = below[abs(widen(below)) >= least]
    beyond = (bits_of(below) + 1).view(below.dtype)
    edges = np.unique(widen(below) / 2 + widen(beyond) / 2)
    expected = np.diff([0, *law.cdf(edges), 1]) * samples.size
    assert len(edges) >= 3
    assert expected.min() > 5
    observed = np.bincount(np.searchsorted(edges, widen(samples)), minlength=len(expected))
    return stats.chisquare(observed, expected).pvalue


def assert_count(observed, trials, chance):
    assert stats.binomtest(int(observed), trials, chance).pvalue > ALARM, (
        observed,
        trials * chance,
    )


LAWS = [
    ("random_normal", {}, stats.norm()),
    ("random_normal", {"loc": -3, "scale": 2.5}, stats.norm(-3, 2.5)),
    ("random_exponential", {}, stats.expon()),
    ("random_exponential", {"lam": 8}, stats.expon(scale=1 / 8)),
    *[("random_gamma", {"alpha": a}, stats.gamma(a)) for a in (1e-4, 0.01, 0.5, 0.999, 1, 2.5, 30)],
    ("random_gamma", {"alpha": 3, "beta": 0.25}, stats.gamma(3, scale=0.25)),
]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("name", "params", "law"), LAWS, ids=[f"{n}{p}" for n, p, _ in LAWS])
def test_continuous_law(fastest, name, params, law, dtype):
    samples = fastest(name, shape=(5 * COUNT,), dtype=dtype, seed=1, **params)
    low, high = law.support()
    assert low <= widen(samples).min() <= widen(samples).max() < high
    assert fit(samples, law, dtype) > ALARM


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("low", "high"), [(0, 1), (-7.3, 0.1)])
def test_uniform_law(everywhere, low, high, dtype):
    samples = everywhere("random_uniform", low=low, high=high, shape=(COUNT,), dtype=dtype, seed=2)
    assert fit(samples, stats.uniform(low, high - low), dtype) > ALARM


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("alpha", [256, 257, 65536, 65537, 1e9])
def test_gamma_on_both_sides_of_its_series(everywhere, alpha, dtype):
    samples = everywhere("random_gamma", alpha=alpha, shape=(COUNT,), dtype=dtype, seed=3)
    assert fit(samples, stats.gamma(alpha), dtype) > ALARM


@pytest.mark.parametrize(
    ("name", "params", "law"),
    [
        ("random_normal", {"scale": 1.01}, stats.norm()),
        ("random_exponential", {"lam": 1.01}, stats.expon()),
        ("random_gamma", {"alpha": 2.525}, stats.gamma(2.5)),
        ("random_normal", {"loc": 1000, "scale": 1000**0.5}, stats.gamma(1000)),
    ],
)
def test_fit_rejects_a_slightly_wrong_law(fastest, name, params, law):
    samples = fastest(name, shape=(10 * COUNT,), seed=4, **params)
    assert fit(samples, law, "float32") < ALARM


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [
        (-128, 128, "int8"),
        (0, 256, "uint8"),
        (-3, 4, "int32"),
        (-(2**31), 2**31, "int32"),
        # A remainder would favour the first third, and a bare product every third value.
        (-(2**31), 2**30, "int32"),
        (0, 3 * 2**30, "int64"),
        (0, 2**32 + 1, "int64"),
        (-(2**63), 2**62, "int64"),
        (-(2**63), 2**63 - 1, "int64"),
    ],
)
def test_randint_law(everywhere, low, high, dtype):
    samples = everywhere("random_randint", low=low, high=high, shape=(COUNT,), dtype=dtype, seed=5)
    assert low <= samples.min() <= samples.max() < high
    count = high - low
    steps = samples.astype(np.int64).view(np.uint64) - np.uint64(low % 2**64)
    if count <= 256:
        groupings = [(steps, count)]
    else:
        groupings = [(steps // -(-count // 48), 48), (steps % 48, 48)]
    for groups, bins in groupings:
        assert stats.chisquare(np.bincount(groups.astype(int), minlength=bins)).pvalue > ALARM


@pytest.mark.parametrize("dtype", FLOATS)
def test_normal_tails(fastest, dtype):
    samples = abs(widen(fastest("random_normal", shape=(10**7,), dtype=dtype, seed=6)))
    ulp = {"float16": 2**-9, "bfloat16": 2**-6}.get(dtype, 0)
    assert_count((samples > 3.5).sum(), samples.size, 2 * stats.norm.sf(3.5 + ulp / 2))
    assert_count((samples > 4.5).sum(), samples.size, 2 * stats.norm.sf(4.5 + ulp))


def test_far_normal_tails(open_backend):
    """About 28 of 2^32 lie beyond 5.8, which a radius from 24 bits cannot reach."""
    out, rng, beyond = allocate((2**20,), "float32"), abi.Rng(seed=6), 0
    for _ in range(2**12):
        open_backend("cpu")("random_normal", out=out, rng=rng, context={"num_threads": 1})
        if max(out.max(), -out.min()) > 5.8:
            beyond += (abs(out) > 5.8).sum()
    assert_count(beyond, 2**32, 2 * stats.norm.sf(5.8))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_normal_pairs_are_independent(everywhere, dtype):
    pairs = everywhere("random_normal", shape=(COUNT // 2, 2), dtype=dtype, seed=7)
    counts, *_ = np.histogram2d(*stats.norm.cdf(pairs).T, bins=16, range=[[0, 1], [0, 1]])
    assert stats.chisquare(counts.ravel()).pvalue > ALARM


def two_streams(run, name, how, **params):
    rng = abi.Rng(seed=8)
    first = run(name, shape=(COUNT,), rng=rng, **params)
    return first, run(name, shape=(COUNT,), rng=rng if how == "calls" else abi.Rng(9), **params)


@pytest.mark.parametrize("how", ["calls", "seeds"])
def test_streams_share_no_value(backend, how):
    params = {"low": -(2**63), "high": 2**63 - 1, "dtype": "int64"}
    values = np.concatenate(two_streams(backend, "random_randint", how, **params))
    assert (np.diff(np.sort(values)) != 0).all()


@pytest.mark.parametrize("how", ["calls", "seeds"])
@pytest.mark.parametrize("name", ["random_uniform", "random_normal", "random_gamma"])
def test_streams_are_uncorrelated(fastest, name, how):
    first, second = (stats.zscore(widen(x)) for x in two_streams(fastest, name, how))
    pairs = [(second, lag) for lag in range(-8, 9)] + [(first, lag) for lag in range(1, 9)]
    for other, lag in pairs:
        assert abs(np.mean(first * np.roll(other, lag))) < ALARM_SIGMAS / COUNT**0.5, lag
