"""Prints the compiler's time and memory, and the size of what it makes, with no kernel cache."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
SPECS = sorted(path for path in ROOT.glob("specs/*.json") if path.name != "schema.json")
ONE_TARGET = "--target=x86-64-v3"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float
    library_kib: float

    def describe_time(self):
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} s of CPU), {self.peak_mib:.0f} MiB"


def stripped_kib(library):
    subprocess.run(["strip", library], check=True)
    return library.stat().st_size / 1024


def compile_library(build, scratch, *arguments):
    library = scratch / "libops.so"
    command = [build / "bin/opkiln", "compile", *arguments, "-o", library]
    start = time.perf_counter()
    child = os.posix_spawn(command[0], command, os.environ | {"OPKILN_KERNEL_CACHE": ""})
    _, status, usage = os.wait4(child, 0)
    seconds = time.perf_counter() - start
    if status:
        raise SystemExit("opkiln failed")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(seconds, cpu_seconds, usage.ru_maxrss / 1024, stripped_kib(library))


def sizes(build, scratch):
    runtime = scratch / "runtime.so"
    whole = ["-Wl,--whole-archive", build / "lib/libopkiln_runtime.a", "-Wl,--no-whole-archive"]
    subprocess.run(["cc", "-shared", *whole, "-o", runtime], check=True)
    yield "All of the runtime", f"{stripped_kib(runtime):.0f} KiB"
    for label, arguments in {
        "`take`, default targets": [],
        "`take`, `x86-64-v3`": [ONE_TARGET],
        "`take`, `x86-64-v3`, `DTYPES int32`": [ONE_TARGET, "--dtypes=int32"],
    }.items():
        yield label, f"{compile_library(build, scratch, 'take', *arguments).library_kib:.0f} KiB"


def specs(build, scratch):
    costs = {spec.stem: compile_library(build, scratch, spec, ONE_TARGET) for spec in SPECS}
    ranked = sorted(costs, key=costs.get)
    median = statistics.median_low(costs.values())
    yield "The median spec with all its forms, `x86-64-v3`", median.describe_time()
    for name in ranked[-3:]:
        yield f"Among the slowest: `{name}`", costs[name].describe_time()


def library(build, scratch):
    cost = compile_library(build, scratch, *SPECS)
    yield "The whole library, default targets", cost.describe_time()
    yield "Its size", f"{cost.library_kib / 1024:.0f} MiB"


def scaling(build, scratch):
    """Each copy has its own constant, or they would share their kernels."""
    spec = json.loads((ROOT / "examples/jitter.json").read_text())
    copies = [scratch / f"jitter{number}.json" for number in range(100)]
    for number, copy in enumerate(copies):
        own = {"name": copy.stem, "body": [f"{spec['body'][0]} + {number + 1}"]}
        copy.write_text(json.dumps(spec | own))
    for count in (10, 100):
        cost = compile_library(build, scratch, *copies[:count], ONE_TARGET)
        yield f"{count} variations of `jitter`, `x86-64-v3`", cost.describe_time()


def main():
    parts = {part.__name__: part for part in (sizes, specs, library, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    print("| What | Cost |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only:
            for label, cost in parts[name](options.build, Path(scratch)):
                print(f"| {label} | {cost} |", flush=True)


if __name__ == "__main__":
    main()
