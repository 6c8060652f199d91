"""Errors that CUDA kernels find while the host runs on."""

import contextlib
from collections.abc import Iterator

from .. import _core


def check_errors() -> None:
    """Waits for the GPUs, and raises the earliest error of a deferred call or a replayed graph."""
    _core.check_errors()


@contextlib.contextmanager
def defer_errors() -> Iterator[None]:
    """Within it no CUDA call waits for its checks, on any thread. It ends with `check_errors`."""
    _core.defer_errors(+1)
    try:
        yield
    finally:
        _core.defer_errors(-1)
        check_errors()
