"""The edges of the samplers: bounds, extreme bits and refused parameters."""

import itertools

import numpy as np
import pytest
from harness import abi
from harness.dtypes import FLOATS, INTEGERS, assert_same_bits, cast, numpy_dtype, widen
from harness.library import CallError

LARGEST = {
    "float16": 65504.0,
    "bfloat16": 2.0**128 - 2.0**120,
    "float32": 2.0**128 - 2.0**104,
    "float64": np.finfo(np.float64).max,
}


def uniform(run, low, high, dtype, count=20_000):
    return widen(run("random_uniform", low=low, high=high, shape=(count,), dtype=dtype, seed=1))


@pytest.mark.parametrize(("dtype", "last"), [("float16", 4 - 2**-9), ("bfloat16", 4 - 2**-6)])
def test_uniform_never_rounds_onto_high(everywhere, dtype, last):
    samples = uniform(everywhere, 0, 4, dtype, 10**6)
    assert samples.min() >= 0
    assert samples.max() == last


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("around", ["zero", "least normal", "one", "largest"])
def test_uniform_gives_exactly_the_values_inside(everywhere, around, sign, dtype):
    """Seven neighbouring values of the dtype, with bounds on them and just beside them."""
    width = numpy_dtype(dtype).itemsize
    least = {"float16": 2.0**-14, "float64": 2.0**-1022}.get(dtype, 2.0**-126)
    centre = {"zero": 0, "least normal": least, "one": 1, "largest": LARGEST[dtype]}[around]
    first = cast([centre], dtype).view(f"u{width}") - {"zero": 0, "largest": 6}.get(around, 3)
    values = np.sort(
        sign * widen((first + np.arange(7, dtype=first.dtype)).view(numpy_dtype(dtype)))
    )

    lows = [values[1], np.nextafter(values[0], np.inf), np.nextafter(values[1], np.inf)]
    highs = [values[5], np.nextafter(values[5], np.inf), np.nextafter(values[5], -np.inf)]
    for low, high in zip(lows, highs, strict=True):
        inside = values[(low <= values) & (values < high)]
        assert np.unique(uniform(everywhere, low, high, dtype, 500)).tolist() == inside.tolist()


@pytest.mark.parametrize("dtype", FLOATS)
def test_uniform_over_the_whole_dtype(everywhere, dtype):
    samples = uniform(everywhere, -LARGEST[dtype], LARGEST[dtype], dtype) / LARGEST[dtype]
    assert -1 <= samples.min() <= samples.max() < 1
    np.testing.assert_allclose(np.quantile(samples, [0.1, 0.5, 0.9]), [-0.8, 0, 0.8], atol=0.04)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("bound", [0, 2.5, -0.1])
def test_uniform_with_equal_bounds(everywhere, bound, dtype):
    assert (uniform(everywhere, bound, bound, dtype, 33) == widen(cast([bound], dtype))).all()


def test_uniform_with_equal_bounds_just_past_a_tie(everywhere):
    bound = 1 + 2**-11 + 2**-40
    assert (uniform(everywhere, bound, bound, "float16", 100_000) == 1 + 2**-10).all()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("name", ["random_normal", "random_exponential", "random_gamma"])
def test_half_types_round_the_float32_result(everywhere, name, dtype):
    single = everywhere(name, shape=(5001,), seed=2)
    assert_same_bits(everywhere(name, shape=(5001,), dtype=dtype, seed=2), cast(single, dtype))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_randint_is_alike_in_every_dtype(everywhere, dtype):
    params = {"low": 3, "high": 128, "shape": (5001,), "seed": 3}
    expected = everywhere("random_randint", **params).astype(dtype)
    assert_same_bits(everywhere("random_randint", dtype=dtype, **params), expected)


@pytest.mark.parametrize(("single", "bits"), [(True, 32), (False, 64)])
def test_extreme_bits(everywhere, single, bits):
    edges = [0, 1, 2**30 - 1, 2**30, 2**31 - 1, 2**31, 2**32 - 129, 2**32 - 1]
    words = np.array(list(itertools.product(edges, repeat=4)))
    unit, exponential, x, y = everywhere("transforms", words, single=single)
    assert unit.min() == 0
    assert unit.max() == 1 - (2**-24 if single else 2**-53)
    assert exponential.min() > 0
    # The tails reach as far as the bits allow.
    assert exponential.max() == pytest.approx((bits + 1) * np.log(2))
    np.testing.assert_allclose(x * x + y * y, 2 * exponential, rtol=1e-6 if single else 2e-15)


def test_small_words_all_differ(everywhere):
    words = np.zeros((4096, 4), np.int64)
    words[:, 0] = np.arange(4096)
    _, exponential, _, _ = everywhere("transforms", words)
    np.testing.assert_allclose(exponential, -np.log((words[:, 0] + 0.5) / 2**32), rtol=2e-7)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("alpha", "expected"), [(5e-324, 0), (1e-40, 0), (1e38, 1e38)])
def test_gamma_at_extreme_shapes(everywhere, alpha, expected, dtype):
    samples = everywhere("random_gamma", alpha=alpha, shape=(999,), dtype=dtype)
    np.testing.assert_allclose(samples, expected, rtol=1e-7)


def test_message_of_a_constraint(everywhere):
    with pytest.raises(CallError) as error:
        everywhere("random_normal", scale=-1)
    expected = "random_normal: scale is -1, but the rule is scale >= 0 [scale_not_negative]"
    assert str(error.value) == expected


REFUSED = [
    ("uniform", {"low": 2, "high": 1}, r"low is 2\b.*high is 1\b.*\[ordered_bounds\]"),
    ("uniform", {"high": 1e39}, r"high is 1e\+?39.*\[high_fits_dtype\]"),
    ("uniform", {"low": -70000, "dtype": "float16"}, r"low is -7.*\[low_fits_dtype\]"),
    ("uniform", {"low": 1.001, "high": 1.002, "dtype": "bfloat16"}, "interval_holds_a_value"),
    ("uniform", {"low": 1 + 1e-9, "high": 1 + 2**-23}, "interval_holds_a_value"),
    ("uniform", {"low": np.nan}, "(?i)low is nan"),
    ("normal", {"loc": np.inf}, "(?i)loc is inf"),
    ("normal", {"loc": 1e39}, "loc_fits_dtype"),
    ("normal", {"scale": 1e5, "dtype": "float16"}, "scale_fits_dtype"),
    ("exponential", {"lam": 0}, r"lam is 0\b.*\[positive_rate\]"),
    ("exponential", {"lam": 1e-39}, "mean_fits_dtype"),
    ("gamma", {"alpha": -1}, r"alpha is -1\b.*\[positive_alpha\]"),
    ("gamma", {"alpha": np.nan}, "(?i)alpha is nan"),
    ("gamma", {"beta": 0}, "positive_beta"),
    ("gamma", {"alpha": 1e39, "beta": 1e-30}, "parameters_fit_dtype"),
    ("gamma", {"alpha": 1e20, "beta": 1e20}, "parameters_fit_dtype"),
    ("randint", {"low": 3, "high": 3}, r"low is 3\b.*\[ordered_bounds\]"),
    ("randint", {"low": 0, "high": 2**31 + 1}, r"high is 2147483649.*\[range_fits_dtype\]"),
    ("randint", {"low": -1, "high": 3, "dtype": "uint8"}, "range_fits_dtype"),
    ("randint", {"low": 0, "high": 257, "dtype": "uint8"}, "range_fits_dtype"),
    ("randint", {"low": -129, "high": 0, "dtype": "int8"}, "range_fits_dtype"),
    ("randint", {"low": 0, "high": 129, "dtype": "int8"}, "range_fits_dtype"),
]


@pytest.mark.parametrize("shape", [(100,), (0,)])
@pytest.mark.parametrize(("law", "params", "message"), REFUSED)
def test_refused_parameters(everywhere, law, params, message, shape):
    with pytest.raises(CallError, match=message) as error:
        everywhere(f"random_{law}", shape=shape, **params)
    assert str(error.value).startswith(f"random_{law}: ")
    assert error.value.status == abi.Status.VALUE
