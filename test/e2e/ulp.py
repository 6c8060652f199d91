"""Measures the errors of the math module in ulps. As a program, prints them as a table."""

import argparse
import itertools
from pathlib import Path

import numpy as np
from harness import library
from harness.backends import Backend

FUNCTIONS = ["log", "log1p", "exp", "expm1", "sinpi", "cospi"]
# Each has at least 11 bits more than the type that it judges.
WIDER = {"float32": np.float64, "float64": np.longdouble}
# As the bits of float32.
QUARTER_TO_TWO = (0x3E800000, 0x40000000)


def reference(function, x):
    with np.errstate(all="ignore"):
        x = x.astype(WIDER[x.dtype.name])
        if function not in ("sinpi", "cospi"):
            return getattr(np, function)(x)
        # An exact reduction to [-1/2, 1/2], so that zeros keep their relative accuracy.
        x = x - 2 * np.rint(x / 2)
        folded = np.where(abs(x) > 0.5, np.sign(x) - x, x) if function == "sinpi" else 0.5 - abs(x)
        return np.sin(np.arccos(x.dtype.type(-1)) * folded)


def ulp_errors(actual, exact):
    """Infinity counts as the next value after the largest. A wrong NaN is infinitely wrong."""
    info = np.finfo(actual.dtype)
    one = exact.dtype.type(1)
    beyond = np.ldexp(one, info.maxexp)
    with np.errstate(invalid="ignore"):
        exact = np.clip(exact, -beyond, beyond)
        wide = np.clip(actual.astype(exact.dtype), -beyond, beyond)
        magnitude = np.clip(abs(exact), info.smallest_normal, info.max)
        errors = abs(wide - exact) / np.ldexp(one, np.frexp(magnitude)[1] - 1 - info.nmant)
    return np.where(np.isnan(wide) & np.isnan(exact), 0, np.where(np.isnan(errors), np.inf, errors))


def float32_inputs(step, start=0, stop=2**32):
    return np.arange(start, stop, step).astype(np.uint32).view(np.float32)


def float32_batches(step, start=0, stop=2**32):
    """Pieces that fit the cache."""
    span = step << 14
    return (float32_inputs(step, s, min(s + span, stop)) for s in range(start, stop, span))


def float64_inputs(count, seed=0):
    """Equal parts from all bit patterns and from where the reductions are hardest."""
    rng = np.random.default_rng(seed)
    size = count // 10
    tiny = rng.uniform(-1, 1, size) * 2.0 ** rng.integers(-52, 0, size)
    parts = [
        rng.integers(2**64, size=size, dtype=np.uint64).view(np.float64),
        rng.integers(2**52, size=size, dtype=np.uint64).view(np.float64),
        rng.uniform(0.5, 2, size),
        rng.uniform(-4, 4, size),
        rng.uniform(-750, 750, size),
        rng.uniform(-746, -707, size),
        1 + tiny,
        tiny,
        rng.uniform(-1, 1, size),
        rng.integers(-16, 16, size) / 4 + tiny,
    ]
    return np.concatenate(parts)


def worst_error(run, function, x):
    errors = ulp_errors(run("elementary", x, function=function), reference(function, x))
    return float(errors.max()), float(x[errors.argmax()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parents[2] / "build/lib/libopkiln_test_ops.so"
    parser.add_argument("--library", type=Path, default=default)
    parser.add_argument("--step", type=int, default=61, help="try every STEP-th float32")
    parser.add_argument("--batches", type=int, default=64, help="of 2^16 float64 inputs")
    arguments = parser.parse_args()
    run = Backend(library.load(arguments.library.resolve()), None)

    print("| Function | float32 | at | float64 | at |\n|---|---|---|---|---|")
    for function in FUNCTIONS:
        singles = itertools.chain(
            float32_batches(arguments.step), float32_batches(1, *QUARTER_TO_TWO)
        )
        doubles = (float64_inputs(1 << 16, seed) for seed in range(arguments.batches))
        worst = [max(worst_error(run, function, x) for x in xs) for xs in (singles, doubles)]
        cells = [f"{error:.3f} | {x.hex()}" for error, x in worst]
        print(f"| {function} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
