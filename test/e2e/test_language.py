"""What docs/spec-language.md defines, against Python's integers and NumPy."""

import itertools
import math

import numpy as np
import pytest
from harness import abi
from harness.dtypes import FLOATS, assert_same_bits, cast, numpy_dtype, widen
from harness.library import CallError

INTEGER_OPS = {
    "add": lambda a, b, width: a + b,
    "multiply": lambda a, b, width: a * b,
    "divide": lambda a, b, width: a // b if b else 0,
    "remainder": lambda a, b, width: a % b if b else 0,
    "left": lambda a, b, width: a << b if 0 <= b < width else 0,
    "right": lambda a, b, width: a >> (b if 0 <= b < width else width),
    "abs": lambda a, b, width: abs(a),
    "min": lambda a, b, width: min(a, b),
    "max": lambda a, b, width: max(a, b),
}
UNSIGNED_OPS = {
    "mul_high": lambda a, b, width: a * b >> width,
    "leading_zeros": lambda a, b, width: width - a.bit_length(),
}


def wrapped(values, width):
    return np.array([value % 2**width for value in values], f"uint{width}")


@pytest.mark.parametrize("width", [32, 64])
@pytest.mark.parametrize("op", INTEGER_OPS | UNSIGNED_OPS)
def test_integer_ops(everywhere, op, width):
    rng = np.random.default_rng(width)
    edges = [0, 1, 2, 3, 7, 31, 32, 33, 63, 64, 65, 256, 2**24 + 1, 2**32, 2 ** (width - 1) - 1]
    values = [*edges, *(-edge for edge in edges), 2 ** (width - 1)]
    values += (rng.integers(-(2**63), 2**63, 30) >> rng.integers(64, size=30)).tolist()
    a, b = (wrapped(side, width) for side in zip(*itertools.product(values, values), strict=True))
    signed = f"int{width}"

    def expected(dtype):
        pairs = zip(a.view(dtype).tolist(), b.view(dtype).tolist(), strict=True)
        rule = (INTEGER_OPS | UNSIGNED_OPS)[op]
        return wrapped([rule(x, y, width) for x, y in pairs], width).view(signed)

    as_signed, as_unsigned = everywhere("integer_ops", a.view(signed), b.view(signed), op=op)
    assert_same_bits(as_unsigned, expected(a.dtype))
    if op in INTEGER_OPS:
        assert_same_bits(as_signed, expected(signed))


@pytest.mark.parametrize("real", ["float32", "float64"])
@pytest.mark.parametrize("integer", ["int32", "uint32", "int64", "uint64"])
def test_conversions(everywhere, integer, real):
    rng = np.random.default_rng(0)
    powers = 2.0 ** np.arange(-1, 66)
    x = np.concatenate([powers * (1 + nudge) for nudge in (0, -(2**-53), -(2**-24), 2**-23)])
    x = np.concatenate([x, rng.random(999) * rng.choice(powers, 999), [0, 1e300, np.inf, np.nan]])
    x = np.concatenate([x, -x])
    k = rng.integers(-(2**63), 2**63, len(x)) >> rng.integers(64, size=len(x))
    # Just past a tie of float32, where rounding through float64 goes wrong.
    ties = [2**top + 2 ** (top - 24) + nudge for top in range(24, 64) for nudge in (-1, 0, 1)]
    k[: len(ties)] = wrapped(ties, 64).view(np.int64)

    from_x, from_k = everywhere("conversions", x, k, integer=integer, single=real == "float32")
    limits = np.iinfo(integer)
    saturated = [
        0 if math.isnan(value) else int(min(max(value, limits.min), limits.max))
        for value in cast(x, real).tolist()
    ]
    assert_same_bits(from_x, wrapped(saturated, 64).view(np.int64))
    # A long double holds each integer, so this rounds once.
    assert_same_bits(from_k, widen(k.astype(integer).astype(np.longdouble).astype(real)))


@pytest.mark.parametrize("dtype", FLOATS)
def test_rounding(everywhere, dtype):
    """Every half value, the ties between them, and the nearest values to each tie."""
    width = numpy_dtype(dtype).itemsize
    patterns = np.arange(2**16, dtype=np.uint64) * (2 ** (8 * width) // (2**16 - 1))
    narrow = patterns.astype(f"u{width}").view(numpy_dtype(dtype))
    following = (patterns + 1).astype(f"u{width}").view(numpy_dtype(dtype))
    with np.errstate(invalid="ignore", over="ignore"):
        ties = widen(narrow) / 2 + widen(following) / 2
        nudged = [ties * (1 + nudge) for nudge in (0, 2**-52, -(2**-52), 2**-23, -(2**-23))]
    extremes = np.resize([65519.99, 65520, -65520, 2.0**128 - 2.0**119, 1e300, 1e-300], 2**16)
    x = np.stack([widen(narrow), *nudged, extremes])

    stored, rounded, loaded = everywhere("rounding", x, np.tile(narrow, (len(x), 1)))
    assert_same_bits(stored, cast(cast(x, "float64" if width == 8 else "float32"), dtype))
    assert_same_bits(rounded, widen(cast(x, dtype)))
    assert_same_bits(loaded[0], widen(narrow))


def collatz_steps(x):
    steps = 0
    while x != 1:
        x, steps = 3 * x + 1 if x % 2 else x // 2, steps + 1
    return steps


def small_factor(x):
    candidates = (row * 5 + column + 2 for row in range(4) for column in range(x % 7))
    return next((candidate for candidate in candidates if x % candidate == 0), -1)


@pytest.mark.parametrize("count", [1, 7, 17, 3000])
def test_divergent_control_flow(everywhere, count):
    x = np.random.default_rng(count).permutation(3000)[:count] + 1
    steps, factors = everywhere("control_flow", x)
    assert steps.tolist() == [collatz_steps(value + 1) for value in x.tolist()]
    assert factors.tolist() == [small_factor(value) for value in x.tolist()]


def test_endless_loop_is_an_error(everywhere):
    with pytest.raises(CallError, match=r"^control_flow: .*(trips|loop)") as error:
        everywhere("control_flow", np.array([5, 6, 987654321, 7]))
    assert error.value.status == abi.Status.VALUE


def test_constraint_on_elements(everywhere):
    x = np.ones((3, 50), np.int64)
    x[1, 33], x[2, 0] = -4, -5
    with pytest.raises(CallError) as error:
        everywhere("control_flow", x)
    assert str(error.value) == "control_flow: x[1, 33] is -4, but the rule is x >= 0 [not_negative]"
    assert error.value.status == abi.Status.VALUE
