"""The ways to name a dtype."""

import importlib
from typing import Any

import numpy as np

from . import _core

NAMES = _core.DTYPE_NAMES[1:]

# The binding keeps what `parse` returns here.
PARSED: dict[object, tuple[int, object]] = {}


def to_code(name: str) -> int:
    return _core.DTYPE_NAMES.index(name)


def to_numpy(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        # This teaches NumPy the name. Most programs never need it.
        importlib.import_module("ml_dtypes")
    return np.dtype(name)


def _find_name(dtype: Any) -> str | None:
    if isinstance(dtype, str) and dtype in NAMES:
        return dtype
    try:
        found = np.dtype(dtype)
    except (TypeError, ValueError):
        return None
    return found.name if found.isnative else None


def parse(operator: str, argument: str, dtype: object) -> tuple[int, object]:
    """Returns the dtype's code, and the kind of array that it asks for, if any."""
    from ._kinds import by_name

    is_torch = type(dtype).__module__ == "torch"
    name = str(dtype).removeprefix("torch.") if is_torch else _find_name(dtype)
    if name is None or name not in NAMES:
        raise TypeError(
            f"{operator}: {argument} is {dtype!r}, but it must be one of {', '.join(NAMES)}"
        )
    return to_code(name), by_name("torch") if is_torch else None
