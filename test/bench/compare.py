"""Times opkiln beside its peers, and prints a Markdown table."""

import argparse
import importlib
from pathlib import Path

from environment import LIBRARY, ROOT

# isort: split
import catalog
import jax
import numpy as np
import report
import timing
import torch
from calls import bind_checked_call
from chart import draw_chart
from devices import Cpu, Cuda
from harness import library

DEVICES = {"cpu": Cpu, "cuda": Cuda}
# A method that takes this many times as long as the fastest peer's gets no further rounds.
OUT_OF_THE_RACE = 2.5


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=DEVICES, default="cpu")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--only", action="append", metavar="ROW", help="may be repeated")
    which.add_argument("--further", action="store_true", help="the rows beyond the headline")
    parser.add_argument("--write-docs", action="store_true", help="into docs/performance.md")
    parser.add_argument("--methods", action="store_true", help="name each peer's fastest method")
    parser.add_argument("--library", type=Path, default=LIBRARY)
    parser.add_argument("--target", help="such as x86-64-v3 (default: the best)")
    parser.add_argument("--threads", type=int, default=1, help="for opkiln, PyTorch and JAX")
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    if arguments.threads < 1 or arguments.rounds < 1:
        parser.error("--threads and --rounds must be at least 1")
    if arguments.further and arguments.device != "cpu":
        parser.error("the further rows run on the CPU only")
    if arguments.write_docs and (arguments.only or arguments.target or arguments.threads > 1):
        parser.error("--write-docs takes a whole table, on one thread and the best target")
    further = catalog.FURTHER if arguments.device == "cpu" else {}
    headline = catalog.HEADLINE[arguments.device]
    known = headline | {name: (None, make) for name, make in further.items()}
    if unknown := set(arguments.only or ()) - known.keys():
        parser.error(f"no row is named {min(unknown)}; the rows are {', '.join(known)}")
    names = arguments.only or (further if arguments.further else headline)
    return arguments, {name: known[name] for name in names}


def bind_small_python_call(device, work, arguments):
    ok = importlib.import_module("opkiln")
    ok.set_num_threads(arguments.threads)
    function, rng = getattr(ok.load(arguments.library), work.operator), ok.Rng(1)
    inputs = [x.count if isinstance(x, library.Count) else device.operand(x) for x in work.inputs]
    out = device.operand(work.out)

    def call_bare():
        return function(rng=rng, out=out)

    def call_with_arguments():
        return function(*inputs[:1], *work.params.values(), *inputs[1:], rng=rng, out=out)

    call = call_with_arguments if inputs else call_bare
    work.check(torch.as_tensor(call()).numpy(force=True))
    return call


def race(ours, peers, rounds, wait):
    """Seconds a call: ours, and each method's."""
    first = {name: timing.time_warm(call, wait) for name, call in peers.items()}
    # A second try, lest one disturbance rule out the best method.
    for name, call in peers.items():
        if first[name] < 0.1:
            first[name] = min(first[name], timing.time_warm(call, wait))
    limit = OUT_OF_THE_RACE * min(first.values())
    close = {name: call for name, call in peers.items() if first[name] < limit}
    times = first | timing.median_times({"opkiln": ours, **close}, rounds, wait)
    return times.pop("opkiln"), times


def measure(device, row, target, make, arguments):
    work = make(device)
    with device.backend.session(num_threads=arguments.threads) as session:
        if work.from_python:
            call = bind_small_python_call(device, work, arguments)
        else:
            call = bind_checked_call(session, work)
        ours, times = race(call, work.peers, arguments.rounds, device.wait)
    elements, best = work.elements or np.size(work.out), {}
    for peer, method in sorted(times, key=times.get):
        best.setdefault(peer, (device.figure(times[peer, method], elements), method))
    return report.Result(row, work.title, device.figure(ours, elements), best, target)


def main():
    arguments, rows = parse_arguments()
    if arguments.device == "cpu":
        timing.pin_to_cores(arguments.threads)
    device = DEVICES[arguments.device](library.load(arguments.library.resolve()), arguments.target)
    lines, results = [], []

    def show(text):
        print(text, flush=True)
        lines.append(text)

    versions = f"PyTorch {torch.__version__}, JAX {jax.__version__}"
    show(f"In {device.unit}: {device.describe()}, {versions}.\n")
    show(report.table_head(["Row", "Workload", "opkiln", *device.peers, "Speed-up", "Target"]))
    for row, (target, make) in rows.items():
        results.append(measure(device, row, target, make, arguments))
        show(report.table_row(results[-1], device.peers, arguments.methods))
    is_headline = not (arguments.only or arguments.further)
    if is_headline:
        mean, target = report.mean_speed_up(results), catalog.MEAN_TARGETS[device.name]
        show(f"\nThe geometric mean is **{report.number(mean)}x**, and its target {target}x.")
    if arguments.write_docs:
        section = device.name if is_headline else "further"
        report.replace_section(ROOT / "docs/performance.md", section, "\n".join(lines))
        if is_headline:
            draw_chart(results, ROOT / f"docs/performance-{device.name}.svg")


if __name__ == "__main__":
    main()
