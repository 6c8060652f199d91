"""Calls and inputs that several test files share."""

import numpy as np
from harness.dtypes import FLOATS, INTEGERS, numpy_dtype

SAMPLERS = {
    f"{law}-{dtype}": (f"random_{law.split('_')[0]}", {**params, "dtype": dtype})
    for law, params, dtypes in [
        ("uniform", {"low": -0.3, "high": 2.5}, FLOATS),
        ("normal", {"loc": 1.5, "scale": 0.7}, FLOATS),
        ("exponential", {"lam": 3}, FLOATS),
        ("gamma", {"alpha": 2.5, "beta": 2}, FLOATS),
        ("gamma_boosted", {"alpha": 0.3}, ["float32", "float64"]),
        ("gamma_series", {"alpha": 1e6}, ["float32", "float64"]),
        ("randint", {"low": 5, "high": 105}, INTEGERS),
        ("randint_rejecting", {"low": -(2**31), "high": 2**30}, ["int32", "int64"]),
        ("randint_wide", {"low": -(2**63), "high": 2**62}, ["int64"]),
    ]
    for dtype in dtypes
}

# One for each width of element, count of values to a block and kind of loop.
TYPICAL_SAMPLERS = [
    "uniform-float32",
    "normal-float16",
    "normal-float64",
    "gamma_boosted-float32",
    "randint-uint8",
    "randint_rejecting-int32",
]


def random_bits(shape, dtype, seed=0):
    """Any bit patterns, signalling NaNs among them."""
    size = int(np.prod(shape)) * numpy_dtype(dtype).itemsize
    values = np.random.default_rng(seed).integers(2 if dtype == "bool" else 256, size=size)
    return values.astype(np.uint8).view(numpy_dtype(dtype)).reshape(shape)
