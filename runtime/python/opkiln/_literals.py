"""Lists and scalars where an array goes, and arrays where a number goes."""

from typing import Any

import numpy as np
import numpy.typing as npt

from . import _core, _dtypes
from ._kinds import Array, Device, Kind, find_kind

# These have no dtype of their own, so they take the one that the call needs.
_UNTYPED = (bool, int, float, list, tuple, range)
_WIDEST_FIRST = {
    "i": ["int64", "int32", "int8", "uint8", "float64", "float32", "float16", "bfloat16"],
    "f": ["float64", "float32", "float16", "bfloat16"],
}


def _read(operator: str, name: str, value: object) -> npt.NDArray[Any]:
    try:
        values = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{operator}: '{name}' is no array: {error}") from None
    if values.dtype.name not in _dtypes.NAMES:
        raise TypeError(
            f"{operator}: '{name}' is a {type(value).__name__} that NumPy reads as "
            f"{values.dtype}, which is none of opkiln's dtypes"
        )
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def _suitable_dtypes(values: npt.NDArray[Any]) -> list[str]:
    if values.size == 0:
        return [*_WIDEST_FIRST["f"], *_WIDEST_FIRST["i"], "bool"]
    return [values.dtype.name, *_WIDEST_FIRST.get(values.dtype.kind, [])]


def _cast(operator: str, name: str, values: npt.NDArray[Any], dtype: str) -> npt.NDArray[Any]:
    with np.errstate(all="ignore"):
        cast = values.astype(_dtypes.to_numpy(dtype), copy=False)
    if cast is values:
        return values
    is_float = dtype in _WIDEST_FIRST["f"]
    lost = np.isinf(cast) & np.isfinite(values) if is_float else cast != values
    if lost.any():
        raise ValueError(f"{operator}: '{name}' holds {values[lost][0]}, which overflows {dtype}")
    return cast


def convert(
    operator: _core.Description,
    literals: dict[int, object],
    settled: dict[int, str],
    kind: Kind,
    device: Device,
) -> dict[int, Array]:
    """Makes arrays of inputs, by position. `settled` has the dtypes known for type variables."""
    inputs = operator.inputs
    arrays = {at: _read(operator.name, inputs[at].name, value) for at, value in literals.items()}
    untyped: dict[int, list[int]] = {}
    for at, value in literals.items():
        if type(value) in _UNTYPED:
            untyped.setdefault(inputs[at].type_variable, []).append(at)
        else:
            settled.setdefault(inputs[at].type_variable, arrays[at].dtype.name)

    for variable, positions in untyped.items():
        allowed = operator.type_variables[variable].allowed
        choices = [settled[variable]] if variable in settled else allowed
        for at in positions:
            choices = [dtype for dtype in _suitable_dtypes(arrays[at]) if dtype in choices]
        # Where nothing suits, the runtime says which dtypes it found and needs.
        for at in positions if choices else []:
            arrays[at] = _cast(operator.name, inputs[at].name, arrays[at], choices[0])
    return {at: kind.copy_in(values, device) for at, values in arrays.items()}


def unwrap(operator: str, name: str, value: Array) -> object:
    """Python's own numbers and lists, for a parameter that was given as an array."""
    if not hasattr(value, "tolist"):
        return value
    if kind := find_kind(value):
        kind.admit(operator, name, value, False)
    return value.tolist()
