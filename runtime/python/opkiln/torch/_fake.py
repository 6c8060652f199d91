"""Results with shapes and dtypes but no values, for tracing and for the device "meta"."""

from collections.abc import Callable
from typing import Any

import torch

from .._infer import Type, infer
from ._schema import Given, Schema
from ._sizes import Sizes

_SYMBOLS = (torch.SymInt, torch.SymFloat, torch.SymBool)


def _to_example(value: Any, unknown: int | None = 1) -> Any:
    """What a value was when tracing began. A size that depends on data was nothing."""
    if isinstance(value, torch.Tensor):
        return Type(value.dtype, tuple(_to_example(size, None) for size in value.shape))
    if isinstance(value, list | tuple):
        return [_to_example(size) for size in value]
    if isinstance(value, _SYMBOLS):
        return unknown if value.node.hint is None else value.node.hint
    return value


def make_results(function: Callable[..., Any], schema: Schema, given: Given) -> Any:
    """The runtime infers an example, and so gives its errors, dtypes, ranks and defaults."""
    description = schema.description
    declared: dict[str, Any] = {**schema.inputs, **schema.params}
    arguments = {each.name: given[name] for name, each in declared.items() if name in given}
    types = infer(function, {name: _to_example(value) for name, value in arguments.items()})

    has_tensor_params = any(torch.is_tensor(given.get(name)) for name in schema.params)
    form = description.tensor_form if has_tensor_params else None
    sizes = Sizes(form or description, arguments, types)
    device = schema.find_device(given)
    results = tuple(
        torch.empty(
            sizes.of(output), dtype=_get_dtype(description.name, output.name, types), device=device
        )
        if output.name in types
        else None
        for output in (form or description).outputs
    )
    return results if len(results) > 1 else results[0]


def _get_dtype(operator: str, output: str, types: dict[str, Type]) -> Any:
    if types[output].dtype is None:
        raise TypeError(f"{operator}: the arguments do not determine the dtype of '{output}'")
    return getattr(torch, types[output].dtype)
