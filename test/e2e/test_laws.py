"""Every sampler against SciPy's distribution. docs/statistics.md explains the checks.

Seeds are fixed, so a result never changes by chance. Large samples come from the fastest back
end alone: test_checksums.py holds the others to its bits.
"""

import zlib

import numpy as np
import pytest
from fit import ALARM, count_pvalue, fit, fit_counts, to_uniform
from harness.dtypes import FLOATS, widen
from laws import LAWS, WIDE, call_form
from scipy import stats

COUNT = 2_500_000
# For a check that repeats one at full size in another form or dtype.
FEWER = 250_000


@pytest.fixture
def seed(request):
    """Each test has its own."""
    return zlib.crc32(request.node.name.encode())


def main_dtypes(law):
    """One for each compute type that has its own method."""
    return ["int64"] if LAWS[law].counts else WIDE


def label(value):
    return ",".join(f"{v:.10g}" for v in value) if isinstance(value, tuple) else None


EVERY_DTYPE = [(law, dtype) for law in LAWS for dtype in LAWS[law].dtypes]
MAIN_DTYPES = [(law, dtype) for law in LAWS for dtype in main_dtypes(law)]
REGIMES = [
    (law, dtype, values) for law, dtype in MAIN_DTYPES for values in LAWS[law].regimes(dtype)
]


@pytest.mark.parametrize(("law", "dtype", "values"), REGIMES, ids=label)
def test_regime(fastest, seed, law, dtype, values):
    samples = call_form(fastest, "random", law, values, dtype, COUNT, seed=seed)
    assert fit(samples, LAWS[law].oracle(*values)) > ALARM


@pytest.mark.parametrize("form", ["random", "like", "sample"])
@pytest.mark.parametrize(("law", "dtype"), EVERY_DTYPE)
def test_every_form_and_dtype(fastest, seed, law, dtype, form):
    for offset, values in enumerate(LAWS[law].any_dtype[:2]):
        samples = call_form(
            fastest, form, law, values, dtype, FEWER, seed=seed, offset=offset << 32
        )
        assert fit(samples, LAWS[law].oracle(*values)) > ALARM, values


@pytest.mark.parametrize("draws", [1, 5])
@pytest.mark.parametrize(("law", "dtype"), MAIN_DTYPES)
def test_regimes_mixed_in_one_vector(fastest, seed, law, dtype, draws):
    regimes = LAWS[law].regimes(dtype)
    # With scalars, a large call draws counts from a table. Their other methods are tested here.
    count = FEWER // 2 if draws > 1 else COUNT if LAWS[law].counts else FEWER
    rows = FEWER // 2 // draws
    kinds = np.random.default_rng(seed).integers(len(regimes), size=rows)
    inputs = np.array(regimes, np.float64).T[:, kinds].copy()
    samples = np.stack(
        [
            fastest(f"sample_{law}", *inputs, shape=(draws,), dtype=dtype, seed=seed + call)
            for call in range(count * len(regimes) // (rows * draws))
        ]
    )
    for kind, values in enumerate(regimes):
        assert fit(samples[:, kinds == kind], LAWS[law].oracle(*values)) > ALARM, values


@pytest.mark.parametrize("law", LAWS)
def test_parameters_spread_over_their_range(fastest, seed, law):
    """It needs no list of the switches, and so finds a fault between the regimes too."""
    inputs = LAWS[law].spread(100_000)
    samples = fastest(f"sample_{law}", *inputs, dtype=main_dtypes(law)[0], seed=seed)
    places = to_uniform(samples, LAWS[law].oracle(*inputs))
    assert fit(places, stats.uniform()) > ALARM
    for parameter in inputs:
        tenths = (places[np.argsort(parameter)] * 10).astype(int).clip(0, 9).reshape(20, -1)
        assert fit_counts([np.bincount(part, minlength=10) for part in tenths]) > ALARM


# The checks have teeth: at the size above, they reject these.

SLIGHTLY_WRONG = [
    ("exponential", (1.01,), (1,)),
    ("normal", (0, 1.01), (0, 1)),
    ("gamma", (2.525, 1), (2.5, 1)),
    ("beta", (2.02, 5), (2, 5)),
    ("weibull", (1.515,), (1.5,)),
    ("truncated_normal", (0, 1, -2, 1.999), (0, 1, -2, 2)),
    ("bernoulli", (0.303,), (0.3,)),
    ("poisson", (4.04,), (4,)),
    ("binomial", (20, 0.505), (20, 0.5)),
    ("negative_binomial", (5.05, 0.3), (5, 0.3)),
]


@pytest.mark.parametrize(("law", "drawn", "claimed"), SLIGHTLY_WRONG, ids=label)
def test_fit_rejects_a_slightly_wrong_parameter(fastest, seed, law, drawn, claimed):
    samples = call_form(fastest, "random", law, drawn, main_dtypes(law)[0], COUNT, seed=seed)
    assert fit(samples, LAWS[law].oracle(*claimed)) < ALARM


def test_fit_rejects_a_normal_approximation_to_a_poisson():
    rng = np.random.default_rng(0)
    assert fit(rng.poisson(1000, COUNT), stats.poisson(1000)) > ALARM
    assert fit(np.rint(rng.normal(1000, 1000**0.5, COUNT)), stats.poisson(1000)) < ALARM


def test_fit_rejects_a_tail_cut_short():
    samples = np.random.default_rng(0).standard_normal(COUNT)
    assert fit(samples, stats.norm()) > ALARM
    assert fit(samples[samples < 4], stats.norm()) < ALARM


def test_fit_of_right_samples_gives_few_small_pvalues():
    """The stated false-alarm rate rests on this."""
    rng = np.random.default_rng(0)
    pvalues = np.array([fit(rng.random(20_000), stats.uniform()) for _ in range(300)])
    assert stats.binom.sf((pvalues < 0.05).sum() - 1, pvalues.size, 0.05) > ALARM


# Checks of single laws.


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
    samples = everywhere("random_randint", low=low, high=high, shape=(FEWER,), dtype=dtype, seed=5)
    assert low <= samples.min() <= samples.max() < high
    count = high - low
    steps = samples.astype(np.int64).view(np.uint64) - np.uint64(low % 2**64)
    if count <= 256:
        groupings = [(steps, count)]
    else:
        groupings = [(steps // -(-count // 48), 48), (steps % 48, 48)]
    for groups, bins in groupings:
        assert fit_counts(np.bincount(groups.astype(int), minlength=bins)) > ALARM


@pytest.mark.parametrize(
    ("law", "values"),
    [
        ("poisson", (1e10,)),
        ("poisson", (1e15,)),
        ("poisson", (4e15,)),
        ("binomial", (4e15, 0.5)),
        ("negative_binomial", (1, 1e-13)),
    ],
    ids=label,
)
def test_wide_counts_are_even_in_their_last_digits(fastest, seed, law, values):
    samples = call_form(fastest, "random", law, values, "int64", FEWER, seed=seed)
    assert fit_counts(np.bincount(samples % 960, minlength=960)) > ALARM


@pytest.mark.parametrize("dtype", FLOATS)
def test_normal_tails(fastest, dtype):
    samples = abs(widen(fastest("random_normal", shape=(10**7,), dtype=dtype, seed=6)))
    ulp = {"float16": 2**-9, "bfloat16": 2**-6}.get(dtype, 0)
    for edge, rounded in [(3.5, 3.5 + ulp / 2), (4.5, 4.5 + ulp)]:
        assert (
            count_pvalue((samples > edge).sum(), samples.size, 2 * stats.norm.sf(rounded)) > ALARM
        )
