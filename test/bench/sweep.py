"""Times every operator on random cases, and lists what is slower than NumPy or PyTorch."""

import argparse
import fnmatch
import itertools
import secrets
import time
from pathlib import Path
from typing import NamedTuple

from environment import ROOT

# isort: split
import calls
import report
import timing
import torch
from corners import indexing, laws, weights
from corners.dice import Dice, describe
from harness import library
from harness.backends import Backend

CASES = indexing.CASES | weights.CASES | laws.CASES
INTERFACES = ("C", "Python", "torch.ops")
ROUNDS = 3
# A call this long warms the caches for itself, and is timed once.
LONG_SECONDS = 0.1


class Finding(NamedTuple):
    operator: str
    seed: int
    arguments: str
    interface: str
    threads: int
    ours: float
    peer: str
    theirs: float

    @property
    def speed_up(self):
        return self.theirs / self.ours


def count(text):
    """Such as 1e8."""
    if (number := int(float(text))) < 1:
        raise argparse.ArgumentTypeError(f"{text} is under 1")
    return number


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", action="append", metavar="PATTERN", help="such as 'take*'; may be repeated")
    add("--seconds", type=count, default=600, help="no case starts later (default: 600)")
    add("--smallest", type=count, default=1, metavar="ELEMENTS")
    add("--largest", type=count, default=10**8, metavar="ELEMENTS")
    add("--seed", type=int, default=secrets.randbelow(10**6), help="of the first round")
    add("--cases", type=count, help="the most for each operator")
    add("--through", nargs="+", choices=INTERFACES, help="default: all that can take --target")
    add("--threads", nargs="+", type=count, default=[1, 2], help="the cases take these in turn")
    add("--target", help="such as x86-64-v3 (default: the best)")
    add("--library", type=Path, default=ROOT / "build/lib/libopkiln_ops.so")
    add("--worst", type=count, default=40, help="the number of cases to list")
    arguments = parser.parse_args()
    arguments.through = arguments.through or (["C"] if arguments.target else INTERFACES)
    if arguments.target and set(arguments.through) != {"C"}:
        parser.error("only a C call can choose its target")
    if arguments.smallest > arguments.largest or arguments.seed < 0:
        parser.error("--smallest must not be over --largest, nor --seed negative")
    return arguments


def choose_operators(operators, patterns):
    names = [name for name in operators if not name.endswith("_tensors")]
    for pattern in patterns:
        if not fnmatch.filter(names, pattern):
            raise SystemExit(f"no operator of the library matches '{pattern}'")
    names = [name for name in names if any(fnmatch.fnmatch(name, each) for each in patterns)]
    if missing := [name for name in names if name not in CASES]:
        raise SystemExit(f"test/bench/corners has no case for {', '.join(missing)}")
    return names


def shortest_times(calls):
    """Seconds a call, by name. The minimum of a few is steadier than their median."""
    times = {name: timing.time_batch(call, 1) for name, call in calls.items()}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            if times[name] < LONG_SECONDS:
                times[name] = min(times[name], timing.time_warm(call))
    return times


def can_run(call):
    """PyTorch lacks some dtypes, and has limits on sizes."""
    try:
        call()
    except (RuntimeError, NotImplementedError):
        return False
    return True


def run_case(backend, name, seed, arguments):
    work = CASES[name](Dice(name, seed, arguments.smallest, arguments.largest))
    threads = arguments.threads[seed % len(arguments.threads)]
    torch.set_num_threads(threads)
    with backend.session(num_threads=threads) as session:
        ours = {"C": calls.bind_checked_call(session, work)}
        operator = backend.operators[work.operator]
        if "Python" in arguments.through:
            ours["Python"] = calls.bind_python_call(arguments.library, operator, work, threads)
        if "torch.ops" in arguments.through:
            ours["torch.ops"] = calls.bind_torch_call(arguments.library, operator, work)
        ours = {way: call for way, call in ours.items() if call and way in arguments.through}
        peers = {way: call for way, call in work.peers.items() if can_run(call)}
        times = shortest_times(ours | peers)

    inputs = [describe(each) for each in work.inputs if each is not None]
    params = [f"{key}={value}" for key, value in work.params.items() if "shape" not in key]
    text = " ".join([*inputs, *params, "->", describe(work.out)])
    for interface in ours:
        # Those who call torch.ops hold tensors.
        rivals = [way for way in peers if interface != "torch.ops" or way[0] == "PyTorch"]
        if best := min(rivals, key=times.get, default=None):
            figures = times[interface], best[0], times[best]
            yield Finding(name, seed, text, interface, threads, *figures)


def sweep(backend, names, arguments):
    deadline = time.monotonic() + arguments.seconds
    for seed in itertools.islice(itertools.count(arguments.seed), arguments.cases):
        for name in names:
            if time.monotonic() > deadline:
                return
            try:
                yield from run_case(backend, name, seed, arguments)
            except Exception as error:
                error.add_note(f"in the case of --only {name} --seed {seed}")
                raise


def print_table(headings, rows):
    print("", report.table_head(headings), *map(report.table_line, rows), sep="\n")


def print_summary(findings, interfaces):
    def cell(operator, interface):
        own = [f for f in findings if (f.operator, f.interface) == (operator, interface)]
        if not own:
            return ""
        slower = sum(finding.speed_up < 1 for finding in own)
        return f"{report.number(report.mean_speed_up(own))}x, {slower} of {len(own)} slower"

    operators = dict.fromkeys(finding.operator for finding in findings)
    rows = [[name, *(cell(name, interface) for interface in interfaces)] for name in operators]
    print_table(["Operator", *interfaces], rows)


def print_worst(findings, most):
    def cells(f):
        ours, theirs = (report.number(1e6 * seconds) for seconds in (f.ours, f.theirs))
        call = [f"{f.operator} {f.arguments}", f.interface, str(f.threads)]
        return [f"{report.number(f.speed_up)}x", *call, ours, f"{theirs} {f.peer}", str(f.seed)]

    slower = sorted((f for f in findings if f.speed_up < 1), key=lambda f: f.speed_up)
    headings = ["Speed-up", "Case", "Through", "Threads", "µs", "Fastest peer", "Seed"]
    print_table(headings, map(cells, slower[:most]))
    print(f"\n{len(slower)} of {len(findings)} timings were slower than the fastest peer's.")


def main():
    arguments = parse_arguments()
    backend = Backend(library.load(arguments.library.resolve()), arguments.target)
    names = choose_operators(backend.operators, arguments.only or ["*"])
    sizes = f"{arguments.smallest} to {arguments.largest} elements"
    print(f"{timing.processor()}; {sizes}; seeds from {arguments.seed}.", flush=True)
    findings = list(sweep(backend, names, arguments))
    print_summary(findings, arguments.through)
    print_worst(findings, arguments.worst)
    if untimed := set(names) - {finding.operator for finding in findings}:
        print(f"Not timed, for want of time or of a peer: {', '.join(sorted(untimed))}.")


if __name__ == "__main__":
    main()
