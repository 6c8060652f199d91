"""The edges of the laws that NumPy names: accuracy, bounds and refused parameters."""

import numpy as np
import pytest
import ulp
from fit import ALARM, count_pvalue
from harness import abi
from harness.dtypes import FLOATS, INTEGERS, assert_same_bits, cast, widen
from harness.library import CallError
from laws import LAWS, WIDE, call_form

COUNT = 20_001


def uniform_values(run, dtype, seed):
    """The words of the first site as (word + 1/2) / 2^bits, 1 less that, and the lowest bit."""
    single = dtype == "float32"
    words = run("philox_words", shape=(COUNT,), seed=seed, offset=int(single))[0 if single else 1]
    words = words.astype(np.uint32 if single else np.uint64)
    scale = np.longdouble(2) ** -(8 * words.itemsize)
    return *((w.astype(np.longdouble) + 0.5) * scale for w in (words, ~words)), words & 1


def log_size(x):
    return abs(np.log(x))


# The value for the exponential value e, and the error that the spec states for it, in ulps.
INVERSES = [
    ("rayleigh", {}, lambda e: np.sqrt(2 * e), lambda x: 2),
    ("weibull", {"a": 0.25}, lambda e: e**4, lambda x: 2 + 2 * log_size(x) + 4 / 0.25),
    ("weibull", {"a": 8}, lambda e: e**0.125, lambda x: 2 + 2 * log_size(x) + 4 / 8),
    ("pareto", {"a": 0.5}, lambda e: np.expm1(2 * e), lambda x: 4 + 4 * np.log1p(x)),
    ("pareto", {"a": 2**20}, lambda e: np.expm1(e / 2**20), lambda x: 4 + 4 * np.log1p(x)),
    ("power", {"a": 0.5}, lambda e: np.exp(-2 * e), lambda x: 1 + 4 * log_size(x)),
    ("power", {"a": 1024}, lambda e: np.exp(-e / 1024), lambda x: 1 + 4 * log_size(x)),
]


@pytest.mark.parametrize("dtype", WIDE)
@pytest.mark.parametrize(("law", "params", "inverse", "most_ulps"), INVERSES)
def test_inversion_keeps_the_digits_of_both_ends(fastest, law, params, inverse, most_ulps, dtype):
    unit, rest, _ = uniform_values(fastest, dtype, 1)
    exact = inverse(np.where(unit < 0.5, -np.log(unit), -np.log1p(-rest)))
    samples = fastest(f"random_{law}", shape=(COUNT,), dtype=dtype, seed=1, offset=1, **params)
    assert (ulp.ulp_errors(samples, exact) / most_ulps(exact)).max() <= 1


@pytest.mark.parametrize("dtype", WIDE)
@pytest.mark.parametrize("law", ["laplace", "logistic", "gumbel"])
def test_inversion_around_a_location(fastest, law, dtype):
    unit, rest, negative = uniform_values(fastest, dtype, 2)
    sign = np.where(negative, -1, 1)
    exact = {
        "laplace": sign * -np.log(unit),
        "logistic": sign * np.log((2 - unit) / unit),
        "gumbel": -np.log(np.where(unit < 0.5, -np.log(unit), -np.log1p(-rest))),
    }[law]
    samples = fastest(f"random_{law}", shape=(COUNT,), dtype=dtype, seed=2, offset=1)
    tolerance = 2 * np.finfo(dtype).eps
    np.testing.assert_allclose(samples, exact, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("loc", "scale", "low", "high"),
    [
        (0, 1, 0.1, 0.11),
        (0, 1, -0.3, 0.3),
        (0, 1, 30.1, 1e300),
        (0, 1e-3, -1e300, -7.7),
        (1, 1e-300, 2.1, 3),
        (1, 1e-300, -1e300, 0.7),
        (0, 60000, -1e300, 1e300),
        (0, 1, -1e-7, 1e-7),
    ],
)
def test_truncated_normal_stays_inside_after_rounding(everywhere, loc, scale, low, high, dtype):
    samples = call_form(
        everywhere, "random", "truncated_normal", (loc, scale, low, high), dtype, 2000
    )
    assert low <= widen(samples).min() <= widen(samples).max() <= high


@pytest.mark.parametrize("dtype", WIDE)
def test_truncated_normal_over_the_whole_dtype(everywhere, dtype):
    end = float(np.finfo(dtype).max)
    scale = min(end, 1e300)
    for values in [(0, scale, -end, end), (-end, scale, 0, end), (end, scale, -end, end)]:
        samples = call_form(everywhere, "random", "truncated_normal", values, dtype, 500)
        assert values[2] <= samples.min() < samples.max() <= values[3]


@pytest.mark.parametrize("dtype", WIDE)
@pytest.mark.parametrize(("a", "b"), [(5e-324, 1.5e-323), (1e-300, 3e-300), (1e-40, 3e-40)])
def test_beta_with_vanishing_shapes_tosses_a_coin(everywhere, a, b, dtype):
    samples = everywhere("random_beta", a=a, b=b, shape=(4000,), dtype=dtype)
    assert np.unique(samples).tolist() == [0, 1]
    assert count_pvalue(samples.sum(), samples.size, 0.25) > ALARM


@pytest.mark.parametrize("dtype", WIDE)
def test_beta_with_extreme_shapes(everywhere, dtype):
    huge = float(np.finfo(dtype).max)
    a, b, expected = np.array(
        [(huge, huge, 0.5), (huge / 3, huge, 0.25), (huge, 5e-324, 1), (5e-324, 1, 0)]
    ).T.copy()
    samples = everywhere("sample_beta", a, b, shape=(50,), dtype=dtype)
    np.testing.assert_allclose(samples, np.tile(expected, (50, 1)).T, rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", WIDE)
@pytest.mark.parametrize(
    ("law", "a", "expected"),
    [
        ("weibull", 5e-324, [0, np.inf]),
        ("weibull", 1e308, [1]),
        ("pareto", 5e-324, [np.inf]),
        ("power", 5e-324, [0]),
        ("power", 1e308, [1]),
    ],
)
def test_extreme_shapes_give_the_limit(everywhere, law, a, expected, dtype):
    assert (
        np.unique(everywhere(f"random_{law}", a=a, shape=(99,), dtype=dtype)).tolist() == expected
    )


@pytest.mark.parametrize("dtype", [*FLOATS, *INTEGERS])
def test_bernoulli_is_alike_in_every_dtype(everywhere, dtype):
    expected = cast(everywhere("random_bernoulli", p=0.3, shape=(999,)), dtype)
    assert_same_bits(everywhere("random_bernoulli", p=0.3, shape=(999,), dtype=dtype), expected)


def test_bernoulli_looks_past_the_first_word(everywhere):
    """Each p starts with the very word that its element draws, so the later bits decide."""
    words = everywhere("philox_words", shape=(4000,), seed=3)[0]
    samples = everywhere("sample_bernoulli", (words + 0.25) / 2**32, seed=3)
    assert count_pvalue(samples.sum(), samples.size, 0.25) > ALARM
    assert not everywhere("sample_bernoulli", words / 2**32, seed=3).any()
    assert everywhere("sample_bernoulli", (words + 1) / 2**32, seed=3).all()


REFUSED = [
    ("bernoulli", "p", -0.125, "p_is_probability"),
    ("bernoulli", "p", 1.5, "p_is_probability"),
    ("beta", "a", 0, "positive_a"),
    ("beta", "b", -1, "positive_b"),
    ("beta", "b", 1e39, "shapes_fit_compute_type"),
    ("lognormal", "sigma", -1, "sigma_not_negative"),
    ("lognormal", "sigma", 1e39, "sigma_fits_dtype"),
    ("lognormal", "mean", 89, "median_fits_dtype"),
    *[
        (law, "scale", value, rule)
        for law in ("laplace", "logistic", "gumbel", "rayleigh")
        for value, rule in [(-1, "scale_not_negative"), (1e39, "scale_fits_dtype")]
    ],
    *[(law, "loc", 1e39, "loc_fits_dtype") for law in ("laplace", "logistic", "gumbel")],
    *[(law, "a", 0, "positive_a") for law in ("weibull", "pareto", "power")],
    ("truncated_normal", "scale", 0, "scale_in_range"),
    ("truncated_normal", "scale", 1e39, "scale_fits_dtype"),
    ("truncated_normal", "loc", 1e39, "loc_fits_dtype"),
    ("truncated_normal", "low", 3, "ordered_bounds"),
]


@pytest.mark.parametrize(("law", "name", "value", "rule"), REFUSED)
def test_refused_parameters(everywhere, law, name, value, rule):
    params = dict(zip(LAWS[law].names, LAWS[law].any_dtype[0], strict=True))
    inputs = {key: np.full(40, good, np.float64) for key, good in params.items()}
    inputs[name][33] = params[name] = value
    shown = f"{value:g}".replace("+", r"\+")
    with pytest.raises(CallError, match=rf"^random_{law}: .*\b{name} is {shown}\b.*\[{rule}\]"):
        everywhere(f"random_{law}", **params)
    with pytest.raises(CallError, match=rf"\b{name}\[33\] is {shown}\b.*\[{rule}\]") as error:
        everywhere(f"sample_{law}", *inputs.values())
    assert error.value.status == abi.Status.VALUE


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [(0.1, 0.1, "float32"), (1.001, 1.002, "bfloat16"), (7e4, 1e300, "float16")],
)
def test_truncated_normal_needs_a_value_inside(everywhere, low, high, dtype):
    with pytest.raises(CallError, match=r"no value in \[low, high\] \[interval_holds_a_value\]"):
        everywhere("random_truncated_normal", low=low, high=high, dtype=dtype)
