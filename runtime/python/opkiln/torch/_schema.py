"""An operator's overloads in PyTorch's language of schemas.

A schema gives each argument one type. So an argument that may be a number or a tensor doubles the
overloads, and so does the state of an operator that draws.
"""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import torch

from .. import _core
from .._signature import Argument, Signature, to_python_name

# A call's arguments, by their names in Python.
Given: TypeAlias = dict[str, Any]

# Unlike `float`, a Scalar refuses a tensor of one element, whose gradient would be lost.
_TYPES = {
    "float": "Scalar",
    "int": "SymInt",
    "axis": "int",
    "bool": "bool",
    "enum": "str",
    "dtype": "ScalarType?",
    "shape": "SymInt[]?",
}
# With more such arguments than this, they change type all together or not at all.
_MOST_INDEPENDENT = 5


class Overload(NamedTuple):
    # The parameters that are tensors, and the inputs that are counts.
    changed: tuple[str, ...]
    is_seeded: bool


DEFAULT = Overload(changed=(), is_seeded=False)


class Schema:
    def __init__(self, description: _core.Description) -> None:
        self.description = description
        self.signature = signature = Signature(description)
        self.inputs = {
            argument.name: tensor
            for argument, tensor in zip(signature.inputs, description.inputs, strict=True)
        }
        self.params = {
            argument.name: param
            for argument, param in zip(signature.params, description.params, strict=True)
        }
        names = [argument.name for argument in signature.positional]
        counts = [name for name, tensor in self.inputs.items() if tensor.role == "or_count"]
        numbers = [name for name, param in self.params.items() if param.may_be_tensor]
        # Each one's position, and the types that the default overload does not take there.
        self._changeable: dict[str, tuple[int, Any]] = {
            **{name: (names.index(name), (int, torch.SymInt)) for name in counts},
            **{name: (names.index(name), torch.Tensor) for name in numbers},
        }
        taken = {*self.inputs, *self.params}
        self.state = to_python_name("state", taken) if description.draw_sites else None
        self.device = to_python_name("device", taken) if signature.needs_no_array else None

    def keywords(self) -> list[str | None]:
        """As `Signature.keywords`, with the state in the place of `rng`."""
        return [*self.inputs, *self.params, None, self.state, self.device, None, None]

    def bind(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Given:
        """Leaves out None, which always stands for a default."""
        names = (argument.name for argument in self.signature.positional)
        pairs = [*zip(names, args, strict=False), *kwargs.items()]
        return {name: value for name, value in pairs if value is not None}

    def find_device(self, given: Given) -> torch.device:
        """That of the results. Scalars on the CPU may go with tensors on any device."""
        if self.device in given:
            return torch.device(given[self.device])
        devices = (value.device for value in given.values() if isinstance(value, torch.Tensor))
        return next((device for device in devices if device.type != "cpu"), torch.device("cpu"))

    def overloads(self) -> Iterator[Overload]:
        """In the order in which PyTorch should try them."""
        most = len(self._changeable)
        for count in range(most + 1) if most <= _MOST_INDEPENDENT else (0, most):
            for changed in itertools.combinations(self._changeable, count):
                yield Overload(changed, is_seeded=False)
                if self.state:
                    yield Overload(changed, is_seeded=True)

    def find_overload(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Overload:
        changed: tuple[str, ...] = ()
        for name, (at, types) in self._changeable.items():
            value = args[at] if at < len(args) else kwargs.get(name)
            # Asking whether None is a tensor is slow.
            if value is not None and isinstance(value, types):
                changed += (name,)
        if not changed and self.state not in kwargs:
            return DEFAULT
        if changed and len(self._changeable) > _MOST_INDEPENDENT:
            changed = tuple(self._changeable)
        return Overload(changed, self.state in kwargs)

    def name(self, overload: Overload) -> str:
        words = [
            f"{name}_{'tensor' if name in self.params else 'count'}" for name in overload.changed
        ]
        return "_".join([*words, "seeded"] if overload.is_seeded else words)

    def format(self, overload: Overload) -> str:
        """What follows the name. Of the spec's text it holds only identifiers."""
        parts = [self._format(each, overload) for each in self.signature.positional]
        if overload.is_seeded:
            parts.append(f"Tensor {self.state}")
        elif self.device:
            parts.append(f"Device? {self.device}=None")
        if len(parts) > self.signature.num_by_position:
            parts.insert(self.signature.num_by_position, "*")
        outputs = self.description.outputs
        results = ["Tensor?" if each.role == "on_request" else "Tensor" for each in outputs]
        return f"({', '.join(parts)}) -> ({', '.join(results)})"

    def _format(self, argument: Argument, overload: Overload) -> str:
        name, is_changed = argument.name, argument.name in overload.changed
        if name in self.inputs and is_changed:
            return f"SymInt {name}"
        if name in self.inputs or is_changed:
            return f"Tensor? {name}=None" if argument.default else f"Tensor {name}"
        param = self.params[name]
        declared = f"{'Scalar' if param.may_be_tensor else _TYPES[param.kind]} {name}"
        return f"{declared}={argument.default}" if argument.default else declared
