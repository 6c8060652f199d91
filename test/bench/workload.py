"""What a row of the benchmark holds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from harness.backends import allocate

COUNT = 1 << 20


@dataclass
class Workload:
    title: str
    operator: str
    params: dict
    inputs: tuple
    out: np.ndarray
    check: Callable
    # Calls by peer and method. Only each peer's fastest is shown.
    peers: dict
    # What the time is divided by, if not the size of the output.
    elements: int | None = None
    # The outputs after the first. None stands for an absent one.
    more_outputs: tuple = ()
    # Whether the Python function is timed, and not the C call.
    from_python: bool = False


def size_text(count):
    return f"2^{count.bit_length() - 1}" if count > 1 << 15 and count.bit_count() == 1 else count


def uniform_input(shape, seed=1):
    return np.random.default_rng(seed).random(out=allocate(shape, "float32"), dtype=np.float32)
