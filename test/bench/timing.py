"""Times calls that take turns, so that noise falls on all alike."""

import os
import re
import statistics
import time
from pathlib import Path

import torch

# The last-level cache takes several short calls to forget the others' data.
WARMING_SECONDS = 0.003
# Shorter calls are timed in batches.
BATCH_SECONDS = 0.0005


def processor():
    return re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]


def pin_to_cores(count):
    """Threads that start later, as JAX's do, inherit the limit."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-count:])
    torch.set_num_threads(count)


def no_wait(result):
    pass


def time_batch(call, count, wait=no_wait):
    start = time.perf_counter()
    for _ in range(count):
        result = call()
    wait(result)
    return (time.perf_counter() - start) / count


def time_warm(call, wait=no_wait):
    """Seconds a call, after untimed ones. `wait` returns once a result is complete."""
    count, warm = 1, time.perf_counter() + WARMING_SECONDS
    while time.perf_counter() < warm:
        count = int(BATCH_SECONDS / time_batch(call, count, wait)) + 1
    return time_batch(call, count, wait)


def median_times(calls, rounds, wait=no_wait):
    """Seconds a call, by name."""
    times = [[time_warm(call, wait) for call in calls.values()] for _ in range(rounds)]
    return dict(zip(calls, map(statistics.median, zip(*times, strict=True)), strict=True))
