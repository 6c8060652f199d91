"""Shapes and dtypes without arrays."""

import numbers
import operator
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from . import _core, _dtypes
from ._library import get_description

# As in opkiln.h.
_UNKNOWN = -1
_ABSENT = -2
_HALVES = {"shapes": 1, "dtypes": 2, None: 3}
_DEFAULTS = 4


class Type(NamedTuple):
    """What is known of a tensor. None stands for an unknown dtype, rank or size."""

    dtype: Any = None
    shape: tuple[int | None, ...] | None = None

    @property
    def is_complete(self) -> bool:
        return self.dtype is not None and self.shape is not None and None not in self.shape


def _pack(owner: str, name: str, known: object) -> tuple[int, list[int] | None]:
    if not isinstance(known, Type):
        raise TypeError(f"{owner}: '{name}' is {known!r}, but it must be an opkiln.Type")
    code = 0 if known.dtype is None else _dtypes.parse(owner, f"'{name}'", known.dtype)[0]
    if known.shape is None:
        return code, None
    fault = f"{owner}: the shape of '{name}' is {known.shape!r}, but it must be a sequence of"
    try:
        sizes = [None if size is None else operator.index(size) for size in known.shape]
    except TypeError:
        raise TypeError(f"{fault} integers and None") from None
    if any(size is not None and not 0 <= size < 2**63 for size in sizes):
        raise ValueError(f"{fault} sizes from 0 to 2**63 - 1, and None for an unknown one")
    return code, [_UNKNOWN if size is None else size for size in sizes]


def _pack_input(owner: str, tensor: _core.Tensor, known: object) -> tuple[int, list[int] | None]:
    if tensor.role == "optional" and known is None:
        return _ABSENT, None
    if tensor.role == "or_count" and isinstance(known, numbers.Integral):
        known = Type("int64", (int(known),))
    if tensor.role == "or_scalar" and isinstance(known, numbers.Real):
        known = Type(_core.DTYPE_NAMES[tensor.partner], ())
    return _pack(owner, tensor.name, known)


def _unpack(code: int, sizes: list[int] | None) -> Type:
    shape = None if sizes is None else tuple(None if n == _UNKNOWN else n for n in sizes)
    return Type(_core.DTYPE_NAMES[code] if code else None, shape)


def infer(
    function: Callable[..., Any],
    known: Mapping[str, object],
    *,
    only: Literal["shapes", "dtypes"] | None = None,
    defaults: bool = True,
) -> dict[str, Type]:
    """Completes the types of an operator's inputs and outputs, as far as `known` allows.

    `known` holds a `Type` for any tensor and a value for any parameter, by their names in the
    spec. An optional input that it leaves out is absent, and the result has no absent tensor.
    A conflict of shapes is a ValueError, and one of dtypes a TypeError.
    """
    described = get_description(function)
    if only not in _HALVES:
        raise ValueError(f"only is {only!r}, but it must be 'shapes', 'dtypes' or None")
    lifted = [param for param in described.params if param.may_be_tensor]
    if described.tensor_form and any(isinstance(known.get(p.name), Type) for p in lifted):
        known = {p.name: p.default for p in lifted} | dict(known)
        described = described.tensor_form
    tensors = [*described.inputs, *described.outputs]
    names = [*(tensor.name for tensor in tensors), *(param.name for param in described.params)]
    for name in known:
        if name not in names:
            raise TypeError(
                f"{described.name}: there is no argument {name!r}; "
                f"the arguments are {', '.join(names)}"
            )
    for param in described.params:
        if param.required and param.binds >= 0 and only != "dtypes" and param.name not in known:
            raise TypeError(f"{described.name}: shapes depend on {param.name!r}, which is missing")

    types = [
        _pack_input(described.name, t, known.get(t.name, None if t.role == "optional" else Type()))
        for t in tensors
    ]
    params = {at: known[p.name] for at, p in enumerate(described.params) if p.name in known}
    refined = _core.infer(described, types, params, _HALVES[only] | (_DEFAULTS if defaults else 0))
    pairs = zip(tensors, refined, strict=True)
    return {tensor.name: _unpack(code, sizes) for tensor, (code, sizes) in pairs if code != _ABSENT}
