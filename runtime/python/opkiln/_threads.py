"""How many threads a call on the CPU may use."""

import operator
import os

from . import _core


def set_num_threads(count: int | None) -> None:
    """Limits every later call to `count` threads. None allows one for each core."""
    if count is not None and not 1 <= operator.index(count) < 2**31:
        raise ValueError(f"count is {count}, but it must be None or from 1 to 2**31 - 1")
    _core.set_num_threads(count or 0)


def get_num_threads() -> int:
    """The most threads that a call from this thread uses."""
    cores = len(os.sched_getaffinity(0))
    return min(_core.get_num_threads() or cores, cores)
