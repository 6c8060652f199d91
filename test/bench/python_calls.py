"""Times calls from Python beside NumPy's, PyTorch's and opkiln's C call, on one core."""

import argparse
import ctypes
import statistics
import sys
import time
import timeit

from environment import ROOT

# isort: split
import numpy as np
import opkiln as ok
import opkiln.torch
import timing
import torch
from harness import abi, library

# Each row has a title, the calls that one timing makes, opkiln's call, and its peer's ways.
ROWS = [
    (
        "normal of 16",
        1000,
        "random_normal(shape=16, rng=rng)",
        "NumPy",
        ["standard_normal(16)", "standard_normal(16, float32)"],
    ),
    (
        "normal of 16, every argument",
        1000,
        "random_normal(loc=1.0, scale=2.0, shape=(16,), dtype='float32', rng=rng)",
        "NumPy",
        ["normal(loc=1.0, scale=2.0, size=(16,))"],
    ),
    (
        "normal of 16 into `out`",
        1000,
        "random_normal(rng=rng, out=small)",
        "NumPy",
        ["standard_normal(out=small, dtype=float32)"],
    ),
    ("take 16 of 1000", 1000, "take(table, ids)", "NumPy", ["table.take(ids)", "table[ids]"]),
    (
        "normal of 16, as a tensor",
        300,
        "random_normal(shape=16, rng=rng, kind='torch')",
        "PyTorch",
        ["torch.randn(16)"],
    ),
    (
        "take 16 of 1000, tensors",
        300,
        "take(table_tensor, ids_tensor)",
        "PyTorch",
        ["table_tensor.index_select(0, ids_tensor)", "table_tensor[ids_tensor]"],
    ),
    ("normal of 2^20 into `out`", 1, "random_normal(rng=rng, out=large)", "C call", ["c_call()"]),
]
TORCH_ROWS = [
    ("normal of 16", 100, "ops.random_normal(shape=[16])", "PyTorch", ["torch.randn(16)"]),
    (
        "normal of 16",
        100,
        "ops.random_normal(shape=[16])",
        "`torch.ops.aten`",
        ["aten.randn([16])"],
    ),
    (
        "normal of 16, tensor parameters",
        100,
        "ops.random_normal(ones, ones)",
        "PyTorch",
        ["torch.normal(ones, ones)"],
    ),
    (
        "normal of 2^20",
        1,
        "ops.random_normal(shape=[1 << 20])",
        "PyTorch",
        ["torch.randn(1 << 20)"],
    ),
    (
        "take 16 rows of 128",
        100,
        "ops.take(rows, few)",
        "PyTorch",
        ["rows.index_select(0, few)", "torch.embedding(rows, few)"],
    ),
    (
        "take 16 rows of 128",
        100,
        "ops.take(rows, few)",
        "`torch.ops.aten`",
        ["aten.index_select(rows, 0, few)", "aten.embedding(rows, few)"],
    ),
    (
        "take 16 rows, and the gradient",
        10,
        "grad(ops.take(weights, few), weights, few_rows)",
        "PyTorch",
        ["grad(torch.embedding(weights, few), weights, few_rows)"],
    ),
    (
        "take 2^14 rows of 128",
        1,
        "ops.take(rows, many)",
        "PyTorch",
        ["rows.index_select(0, many)", "torch.embedding(rows, many)"],
    ),
    (
        "take 2^14 rows, and the gradient",
        1,
        "grad(ops.take(weights, many), weights, many_rows)",
        "PyTorch",
        [
            "grad(torch.embedding(weights, many), weights, many_rows)",
            "grad(weights.index_select(0, many), weights, many_rows)",
        ],
    ),
]


def bind_c_call(out):
    operators = library.load(ROOT / "build/lib/libopkiln_ops.so")
    context = library.new_context(num_threads=1)
    tensors = [library.describe(out, out.ctypes.data)]
    call = operators["random_normal"].bind(context, tensors, {}, ctypes.byref(abi.Rng(seed=1)))
    library.raise_on_error(call(), context)
    assert np.array_equal(out, ok.ops.random_normal(shape=out.shape, rng=ok.Rng(1)))
    return call


def make_names():
    generator = np.random.Generator(np.random.SFC64(1))
    table, ids = generator.random(1000), generator.integers(1000, size=16)
    assert np.array_equal(ok.ops.take(table, ids), table[ids])
    large = np.empty(1 << 20, np.float32)
    return {
        "random_normal": ok.ops.random_normal,
        "take": ok.ops.take,
        "rng": ok.Rng(1),
        "standard_normal": generator.standard_normal,
        "normal": generator.normal,
        "float32": np.float32,
        "torch": torch,
        "table": table,
        "ids": ids,
        "table_tensor": torch.from_numpy(table),
        "ids_tensor": torch.from_numpy(ids),
        "small": np.empty(16, np.float32),
        "large": large,
        "c_call": bind_c_call(large),
    }


def make_torch_names():
    rows, many = torch.randn(1000, 128), torch.randint(1000, (1 << 14,))
    assert torch.equal(torch.ops.opkiln.take(rows, many), rows[many])
    return {
        "torch": torch,
        "ops": torch.ops.opkiln,
        "aten": torch.ops.aten,
        "grad": torch.autograd.grad,
        "ones": torch.ones(16),
        "rows": rows,
        "weights": rows.clone().requires_grad_(),
        "few": many[:16],
        "many": many,
        "few_rows": rows[many[:16]],
        "many_rows": rows[many],
    }


def median_times(statements, names, calls, rounds):
    """CPU nanoseconds a call. The statements take turns, so that noise falls on all alike."""
    timers = [
        timeit.Timer(statement, timer=time.process_time, globals=names) for statement in statements
    ]
    times = [[timer.timeit(calls) for timer in timers] for _ in range(rounds)]
    return [1e9 * statistics.median(column) / calls for column in zip(*times, strict=True)]


def print_table(heading, rows, names, rounds):
    print(f"\n| Call | {heading} | Peer | Its fastest way | opkiln / peer |\n|---|---|---|---|---|")
    for title, calls, ours, peer, ways in rows:
        own, *others = median_times([ours, *ways], names, calls, rounds)
        best = min(others)
        print(f"| {title} | {own:,.0f} | {peer} | {best:,.0f} | {own / best:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=201)
    rounds = parser.parse_args().rounds
    if rounds < 1:
        parser.error("--rounds must be at least 1")
    timing.pin_to_cores(1)

    print(
        f"ns a call on {timing.processor()}; Python {sys.version.split()[0]}, "
        f"NumPy {np.__version__}, PyTorch {torch.__version__}"
    )
    print_table("opkiln", ROWS, make_names(), rounds)
    print_table("`torch.ops.opkiln`", TORCH_ROWS, make_torch_names(), rounds)


if __name__ == "__main__":
    main()
