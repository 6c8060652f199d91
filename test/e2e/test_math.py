"""The math module against wider arithmetic, and that arithmetic against mpmath."""

import numpy as np
import pytest
import ulp
from harness.dtypes import assert_same_bits

MOST_ULPS = {"log": 1.5, "log1p": 2, "exp": 1.1, "expm1": 2, "sinpi": 1.1, "cospi": 1.1}
INPUTS = {"float32": ulp.float32_inputs(8191), "float64": ulp.float64_inputs(1 << 17)}
INF, NAN = np.inf, np.nan


@pytest.mark.parametrize("dtype", INPUTS)
@pytest.mark.parametrize("function", ulp.FUNCTIONS)
def test_whole_domain(everywhere, function, dtype):
    error, x = ulp.worst_error(everywhere, function, INPUTS[dtype])
    assert error <= MOST_ULPS[function], x.hex()


@pytest.mark.parametrize("function", ulp.FUNCTIONS)
def test_every_float32_from_a_quarter_to_two(open_backend, function):
    for batch in ulp.float32_batches(1, *ulp.QUARTER_TO_TWO):
        error, x = ulp.worst_error(open_backend("cpu"), function, batch)
        assert error <= MOST_ULPS[function], x.hex()


@pytest.mark.parametrize("dtype", INPUTS)
@pytest.mark.parametrize("function", ulp.FUNCTIONS)
def test_against_mpmath(everywhere, function, dtype):
    mpmath = pytest.importorskip("mpmath")
    x = np.random.default_rng(0).choice(INPUTS[dtype], 4000)
    x = x[np.isfinite(x)]
    small = x[abs(x) < 1000]
    x = {"log": abs(x[x != 0]), "log1p": x[x > -1], "exp": small, "expm1": small}.get(function, x)
    with mpmath.workdps(40):
        exact = [getattr(mpmath, function)(value) for value in x.tolist()]
        exact = np.array([np.longdouble(str(value)) for value in exact])
    errors = ulp.ulp_errors(everywhere("elementary", x, function=function), exact)
    assert errors.max() <= MOST_ULPS[function]
    # The faster reference of the other tests gives the same verdicts.
    judged = ulp.ulp_errors(
        everywhere("elementary", x, function=function), ulp.reference(function, x)
    )
    np.testing.assert_allclose(judged, errors, atol=0.005)


SPECIAL_VALUES = {
    "log": [(0.0, -INF), (-0.0, -INF), (1, 0.0), (INF, INF), (-1, NAN), (-INF, NAN)],
    "exp": [(0.0, 1), (-0.0, 1), (INF, INF), (-INF, 0.0), (1e30, INF), (-1e30, 0.0)],
    "log1p": [(0.0, 0.0), (-0.0, -0.0), (-1, -INF), (INF, INF), (-2, NAN), (-INF, NAN)],
    "expm1": [(0.0, 0.0), (-0.0, -0.0), (INF, INF), (-INF, -1), (1e30, INF), (-1e30, -1)],
    "sinpi": [
        *[(0.0, 0.0), (-0.0, -0.0), (1, 0.0), (-1, -0.0), (2, 0.0), (-2, -0.0), (1e30, 0.0)],
        *[(0.5, 1), (1.5, -1), (-0.5, -1), (INF, NAN), (-INF, NAN)],
    ],
    "cospi": [
        *[(0.0, 1), (0.5, 0.0), (-0.5, 0.0), (1.5, 0.0), (1, -1), (2**23 + 1, -1), (1e30, 1)],
        *[(INF, NAN), (-INF, NAN)],
    ],
}


@pytest.mark.parametrize("dtype", INPUTS)
@pytest.mark.parametrize("function", ulp.FUNCTIONS)
def test_special_values(everywhere, function, dtype):
    x, expected = np.array([*SPECIAL_VALUES[function], (NAN, NAN)], dtype).T.copy()
    assert_same_bits(everywhere("elementary", x, function=function), expected)


@pytest.mark.parametrize(("dtype", "limit"), [("float32", 87), ("float64", 708)])
def test_exp_core_equals_exp_in_its_range(everywhere, dtype, limit):
    x = np.linspace(-limit, limit, 10_001, dtype=dtype)
    core = everywhere("elementary", x, function="exp_core")
    assert_same_bits(core, everywhere("elementary", x, function="exp"))
