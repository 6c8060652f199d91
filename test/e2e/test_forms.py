"""random_X_like and sample_X against random_X, whose law other tests check."""

import numpy as np
import pytest
from cases import SAMPLERS, TYPICAL_SAMPLERS
from harness import abi
from harness.dtypes import FLOATS, INTEGERS, assert_same_bits, cast, numpy_dtype
from harness.library import CallError

DEFAULTS = {"random_gamma": {"alpha": 1, "beta": 1}}


def sample_name(name):
    return name.replace("random_", "sample_")


def split(case):
    """The operator, its parameters in order, and the dtype."""
    name, params = SAMPLERS[case]
    params = {**DEFAULTS.get(name, {}), **params}
    return name, params, params.pop("dtype")


def fill(name, values, shape):
    return [np.full(shape, v, np.int64 if "randint" in name else np.float64) for v in values]


@pytest.mark.parametrize("case", SAMPLERS)
def test_forms_give_the_same_bits(everywhere, case):
    name, params, dtype = split(case)
    expected = everywhere(name, shape=(3, 7, 67), dtype=dtype, seed=5, **params)
    data = np.zeros((67, 7, 3), numpy_dtype(dtype)).T
    assert_same_bits(everywhere(f"{name}_like", data, seed=5, **params), expected)
    for rank in range(4):
        inputs = fill(name, params.values(), expected.shape[:rank])
        shape = expected.shape[rank:]
        actual = everywhere(sample_name(name), *inputs, shape=shape, dtype=dtype, seed=5)
        assert_same_bits(actual, expected, f"inputs of rank {rank}")


ROWS = {
    "random_uniform": {"low": [0, -3e38, 2.5, 1], "high": [1, 3e38, 2.5, 1 + 2**-20]},
    "random_normal": {"loc": [0, -5, 1e6, 2], "scale": [1, 0, 1e-3, 40]},
    "random_exponential": {"lam": [1, 1e-6, 1e6, 0.3]},
    "random_gamma": {"alpha": [0.01, 1, 2.5, 1e6], "beta": [1, 3, 0.1, 2]},
    "random_randint": {"low": [0, -(2**62), 7, -(2**31)], "high": [3, 2**62 + 9, 8, 2**30]},
}


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("draws", [1, 5, 130])
def test_each_row_has_its_own_parameters(everywhere, name, wide, draws):
    dtype = "int64" if "randint" in name else "float64" if wide else "float32"
    kinds = np.random.default_rng(draws).integers(4, size=41)
    inputs = [np.array(values)[kinds] for values in ROWS[name].values()]
    actual = everywhere(sample_name(name), *inputs, shape=(draws,), dtype=dtype)
    for kind in range(4):
        params = {key: values[kind] for key, values in ROWS[name].items()}
        whole = everywhere(name, shape=(41, draws), dtype=dtype, **params)
        assert_same_bits(actual[kinds == kind], whole[kinds == kind], str(params))


@pytest.mark.parametrize("dtype", [*FLOATS, *INTEGERS])
def test_inputs_of_any_numeric_dtype(everywhere, dtype):
    mu, sigma = np.array([1.0, 2, 100]), np.array([3.0, 0, 8])
    given = [np.repeat(cast(x, dtype), 2)[::2] for x in (mu, sigma)]
    actual = everywhere("sample_normal", *given, shape=(9,))
    assert actual.dtype == np.float32
    assert_same_bits(actual, everywhere("sample_normal", mu, sigma, shape=(9,)))


@pytest.mark.parametrize("shape", [(), (0,), (70,)])
@pytest.mark.parametrize(
    ("name", "bad", "message"),
    [
        ("sample_normal", (0, -1), r"sigma\[1, 20\] is -1, but the rule is sigma >= 0 "),
        ("sample_normal", (np.inf, 1), r"mu\[1, 20\] is inf, but it must be finite"),
        ("sample_normal", (1e39, 1), r"mu\[1, 20\] is 1e\+39, which overflows"),
        ("sample_gamma", (np.nan, 1), r"alpha\[1, 20\] is nan, but it must be finite"),
        ("sample_gamma", (np.inf, 1), r"alpha\[1, 20\] is inf, but it must be finite"),
        ("sample_gamma", (-2, 1), r"alpha\[1, 20\] is -2, .*\[positive_alpha\]"),
        ("sample_exponential", (0,), r"lam\[1, 20\] is 0, .*\[positive_rate\]"),
        ("sample_uniform", (3, 2), r"low\[1, 20\] is 3 and high\[1, 20\] is 2, "),
        ("sample_randint", (2, 2), r"low\[1, 20\] is 2 and high\[1, 20\] is 2, "),
        ("sample_randint", (0, 2**31 + 1), r"low\[1, 20\] is 0 and .*\[range_fits_dtype\]"),
    ],
)
def test_first_bad_element_is_named(everywhere, name, bad, message, shape):
    inputs = fill(name, (1, 2)[: len(bad)], (3, 33))
    for tensor, value in zip(inputs, bad, strict=True):
        tensor[1, 20] = tensor[2, 1] = value
    with pytest.raises(CallError, match=f"^{name}: {message}") as error:
        everywhere(name, *inputs, shape=shape)
    assert error.value.status == abi.Status.VALUE


@pytest.mark.parametrize("case", TYPICAL_SAMPLERS)
def test_shard_of_rows(everywhere, case):
    name, params, dtype = split(case)
    whole = everywhere(name, shape=(9, 50), dtype=dtype, **params)
    inputs, shard = fill(name, params.values(), (4,)), ((9, 50), (2, 7))
    part = everywhere(sample_name(name), *inputs, shape=(33,), dtype=dtype, shard=shard)
    assert_same_bits(part, whole[2:6, 7:40])
