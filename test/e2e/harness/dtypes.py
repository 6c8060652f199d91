"""opkiln's dtypes as NumPy's, with a stand-in for bfloat16."""

import numpy as np

BFLOAT16 = np.dtype([("bfloat16", np.uint16)])
INTEGERS = ["int8", "uint8", "int32", "int64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
# In the order of opkiln_dtype, which starts at 1.
NAMES = ["bool", *INTEGERS, *FLOATS]


def numpy_dtype(name):
    return BFLOAT16 if name == "bfloat16" else np.dtype(name)


def name_of(array):
    return "bfloat16" if array.dtype == BFLOAT16 else array.dtype.name


def code_of(name):
    return 0 if name is None else NAMES.index(name) + 1


def dlpack_code(name):
    return {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "bool": 6}[name.rstrip("0123456789")]


def bits_of(array):
    return array.view(f"u{array.itemsize}")


def widen(array):
    """The exact values of a float array, in float64."""
    if array.dtype == BFLOAT16:
        array = np.asarray(bits_of(array).astype(np.uint32) << 16).view(np.float32)
    with np.errstate(invalid="ignore"):
        return array.astype(np.float64)


def cast(values, name):
    """Converts to a dtype. Floats round once, to the nearest."""
    with np.errstate(over="ignore", invalid="ignore"):
        if name != "bfloat16":
            return np.asarray(values).astype(name)
        values = np.asarray(values, np.float64)
        ulp = np.ldexp(1.0, np.maximum(np.frexp(values)[1], -125) - 8)
        rounded = np.asarray(np.rint(values / ulp) * ulp, np.float32)
    return np.asarray(rounded.view(np.uint32) >> 16, np.uint16).view(BFLOAT16)


def assert_same_bits(actual, expected, label=""):
    """Any NaN equals any NaN, but 0 differs from -0."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), label
    differs = bits_of(actual) != bits_of(expected)
    if differs.any() and name_of(actual) in FLOATS:
        differs &= ~(np.isnan(widen(actual)) & np.isnan(widen(expected)))
    if differs.any():
        first = tuple(np.argwhere(differs)[0].tolist())
        raise AssertionError(
            f"{label}: {differs.sum()} of {differs.size} elements differ; "
            f"{first} is {actual[first]!r}, not {expected[first]!r}"
        )
