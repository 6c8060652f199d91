"""Counts at the ends of their range, and parameters that could make a sampler loop for ever."""

import numpy as np
import pytest
from harness import abi
from harness.dtypes import assert_same_bits, cast
from harness.library import CallError
from laws import LAWS, call_form

COUNTS = [law for law in LAWS if LAWS[law].counts]


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("law", LAWS)
def test_every_parameter_must_be_finite(everywhere, law, bad):
    for which in range(len(LAWS[law].names)):
        inputs = [np.full((3, 33), value, np.float64) for value in LAWS[law].any_dtype[0]]
        inputs[which][1, 20] = inputs[which][2, 1] = bad
        with pytest.raises(CallError, match=rf"\[1, 20\] is {bad}, but it must be finite"):
            everywhere(f"sample_{law}", *inputs, shape=(3,))


@pytest.mark.parametrize("law", [*COUNTS, "gamma"])
def test_no_parameter_may_be_negative(everywhere, law):
    for which, name in enumerate(LAWS[law].names):
        inputs = [np.full(99, value, np.float64) for value in LAWS[law].any_dtype[0]]
        inputs[which][[70, 80]] = -2
        with pytest.raises(CallError, match=rf"\b{name}\[70\] is -2\b") as error:
            everywhere(f"sample_{law}", *inputs)
        assert error.value.status == abi.Status.VALUE


@pytest.mark.parametrize("law", COUNTS)
def test_counts_are_alike_in_every_dtype(everywhere, law):
    values = LAWS[law].any_dtype[0]
    expected = call_form(everywhere, "random", law, values, "int64", 999)
    for dtype in LAWS[law].dtypes:
        actual = call_form(everywhere, "random", law, values, dtype, 999)
        assert_same_bits(actual, cast(expected, dtype), dtype)


@pytest.mark.parametrize("lam", [1e10, 1e15])
def test_poisson_variance_does_not_cancel(backend, fastest, lam):
    params = {"lam": lam, "dtype": "float64"}
    samples = fastest("random_poisson", shape=(2_000_000,), **params)
    assert (samples - lam).var() / samples.mean() == pytest.approx(1, rel=0.01)
    assert_same_bits(backend("random_poisson", shape=(5000,), **params), samples[:5000])


@pytest.mark.parametrize("form", ["random", "sample"])
@pytest.mark.parametrize(("n", "p"), [(20, 0.5), (700, 0.1)])
def test_binomial_means(everywhere, n, p, form):
    samples = call_form(everywhere, form, "binomial", (n, p), "int32", 10_000)
    assert samples.mean() == pytest.approx(n * p, abs=6 * np.sqrt(n * p * (1 - p) / samples.size))


@pytest.mark.parametrize("form", ["random", "sample"])
@pytest.mark.parametrize(
    ("law", "values", "dtype", "message"),
    [
        ("negative_binomial", (1, 1e-13), "int32", "count_fits_dtype"),
        ("negative_binomial", (1, 0), "int64", r"\bp(\[0\])? is 0\b"),
        ("poisson", (1e10,), "int32", "count_fits_dtype"),
        ("poisson", (1e8,), "float32", "count_fits_dtype"),
        ("poisson", (3000,), "float16", "count_fits_dtype"),
        ("binomial", (600, 0.5), "bfloat16", "count_fits_dtype"),
        ("poisson", (1e19,), "int64", r"\blam(\[0\])? is 1e\+19"),
        ("binomial", (2.5, 0.5), "int64", r"\bn(\[0\])? is 2.5"),
    ],
)
def test_overflow_is_an_error(everywhere, law, values, dtype, message, form):
    with pytest.raises(CallError, match=message):
        call_form(everywhere, form, law, values, dtype, 100)


@pytest.mark.parametrize("count", [50, 5000])
@pytest.mark.parametrize(
    ("law", "values", "expected"),
    [
        ("poisson", (0,), 0),
        ("poisson", (5e-324,), 0),
        ("binomial", (0, 0.5), 0),
        ("binomial", (4e15, 0), 0),
        ("binomial", (4e15, 1), 4e15),
        ("negative_binomial", (0, 1e-300), 0),
        ("negative_binomial", (0, 5e-324), 0),
        ("negative_binomial", (1e300, 1), 0),
        ("generalized_negative_binomial", (0, 1e300), 0),
        ("bernoulli", (0,), 0),
        ("bernoulli", (1,), 1),
    ],
)
def test_certain_counts(everywhere, law, values, expected, count):
    assert (call_form(everywhere, "random", law, values, "int64", count) == expected).all()


def test_a_mean_at_its_limit_may_draw_a_rate_above_it(everywhere):
    counts = everywhere("random_negative_binomial", k=4e15, p=0.5, shape=(100,), dtype="int64")
    assert (counts > 4e15).any()
    np.testing.assert_allclose(counts, 4e15, rtol=2e-7)


def test_a_rate_beyond_exact_counts_is_an_error(everywhere):
    with pytest.raises(CallError, match="rate_within_limit"):
        everywhere("random_negative_binomial", k=1, p=3e-16, shape=(300,), dtype="int64")


def test_shape_that_the_parameters_do_not_broadcast_to(backend):
    out = np.full((2, 1), -7, np.float32)
    with pytest.raises(CallError) as error:
        backend("random_binomial_tensors", 5.0, np.array([0.3, 0.6]), shape=(2, 1), out=out)
    assert error.value.status == abi.Status.SHAPE
    assert (out == -7).all()
