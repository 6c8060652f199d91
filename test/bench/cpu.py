"""Times opkiln's C call beside NumPy, PyTorch and JAX, and prints a Markdown table."""

import argparse
import ctypes
import importlib
import os
import re
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import jax
import numpy as np
import torch

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))

from classes import CLASSES
from continuous import CONTINUOUS
from counts import COUNTS
from fusions import FUSIONS
from gradients import GRADIENTS
from harness import abi, library
from harness.backends import allocate
from orders import ORDERS
from tensor_params import TENSOR_PARAMS
from workloads import WORKLOADS

ROOT = Path(__file__).resolve().parents[2]
ROWS = WORKLOADS | COUNTS | FUSIONS | CONTINUOUS | CLASSES | TENSOR_PARAMS | ORDERS | GRADIENTS
WARMING_SECONDS = 0.003
PEERS = ("NumPy", "PyTorch", "JAX")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, default=ROOT / "build/lib/libopkiln_test_ops.so")
    parser.add_argument("--target", help="such as x86-64-v3 (default: the best)")
    parser.add_argument("--threads", type=int, default=1, help="for opkiln and PyTorch")
    parser.add_argument("--only", action="append", choices=ROWS, help="may be repeated")
    parser.add_argument("--python", action="store_true", help="also time the Python call")
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument(
        "--probe", type=Path, help='a program that prints "ROW ... X ns/element" lines'
    )
    arguments = parser.parse_args()
    if arguments.threads < 1 or arguments.rounds < 1:
        parser.error("--threads and --rounds must be at least 1")
    return arguments


def bind_checked_call(operators, work, arguments):
    context = library.new_context(
        num_threads=arguments.threads, target=arguments.target and arguments.target.encode()
    )
    operator, arrays = operators[work.operator], (*work.inputs, work.out, *work.more_outputs)
    tensors = [
        library.describe(array, array.ctypes.data)
        if isinstance(array, np.ndarray)
        else library.describe_stand_in(array)
        for array in arrays
    ]
    size = operator.workspace_size(
        context, list(map(library.Type.of, arrays)), work.params, abi.DL_CPU
    )
    workspace = allocate((size,), "uint8")
    context.workspace, context.workspace_size = workspace.ctypes.data, size
    call = operator.bind(context, tensors, work.params, ctypes.byref(abi.Rng(seed=1)))
    # The context holds only its address.
    call.workspace = workspace
    library.raise_on_error(call(), context)
    work.check(work.out)
    return call


def bind_python_call(work, arguments):
    """For a row whose inputs are all tensors, and which has one output."""
    sys.path.append(str(ROOT / "build/python"))
    ok = importlib.import_module("opkiln")
    ok.set_num_threads(arguments.threads)
    operator = getattr(ok.load(arguments.library), work.operator)
    call = partial(operator, *work.inputs, **work.params, out=work.out)
    work.check(call())
    return call


def median_times(calls, rounds):
    """Nanoseconds by name. The calls take turns, so that noise falls on all alike."""
    times = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            # The last-level cache takes several short calls to forget the others' data.
            warm = time.perf_counter() + WARMING_SECONDS
            while time.perf_counter() < warm:
                call()
            start = time.perf_counter_ns()
            call()
            times[name].append(time.perf_counter_ns() - start)
    return {name: statistics.median(samples) for name, samples in times.items()}


def run_probe(program):
    printed = subprocess.run([program.resolve()], check=True, capture_output=True, text=True).stdout
    lines = re.findall(r"^(\S+).*?([\d.]+) ns/element", printed, re.MULTILINE)
    return {name: float(figure) for name, figure in lines}


def measure(operators, row, arguments):
    work = ROWS[row]()
    calls = {("opkiln", ""): bind_checked_call(operators, work, arguments), **work.peers}
    if arguments.python:
        calls["Python", ""] = bind_python_call(work, arguments)
    times = median_times(calls, arguments.rounds)
    elements = work.elements or work.out.size
    ours, *peers = (
        min(
            ((t / elements, method) for (who, method), t in times.items() if who == name),
            default=None,
        )
        for name in ("opkiln", *PEERS)
    )
    cells = [row, work.title, f"{ours[0]:.3f}"]
    cells += [f"{best[0]:.2f} ({best[1]})" if best else "" for best in peers]
    cells.append(f"{min(filter(None, peers))[0] / ours[0]:.2f}x")
    if arguments.python:
        cells.append(f"{times['Python', ''] / elements:.3f}")
    if arguments.probe:
        probe = run_probe(arguments.probe).get(row)
        cells += [f"{probe:.3f}", f"{ours[0] / probe:.2f}"] if probe else ["", ""]
    return cells


def print_row(cells):
    print("|", " | ".join(cells), "|", flush=True)


def main():
    arguments = parse_arguments()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-arguments.threads :])
    torch.set_num_threads(arguments.threads)
    operators = library.load(arguments.library.resolve())

    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    print(
        f"ns an element on {processor}; threads: {arguments.threads}; "
        f"target: {arguments.target or 'best'}; "
        f"NumPy {np.__version__}, PyTorch {torch.__version__}, JAX {jax.__version__}\n"
    )
    headings = ["Row", "Workload", "opkiln", *PEERS, "Speed-up"]
    headings += ["opkiln from Python"] if arguments.python else []
    headings += ["Probe", "opkiln / probe"] if arguments.probe else []
    print_row(headings)
    print_row(["---"] * len(headings))
    for row in arguments.only or ROWS:
        print_row(measure(operators, row, arguments))


if __name__ == "__main__":
    main()
