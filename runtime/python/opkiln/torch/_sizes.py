"""An operator's shape rules on symbolic sizes, which the runtime's inference cannot hold."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import torch
from torch.fx.experimental.symbolic_shapes import guard_or_false

from .. import _core
from .._infer import Type

Size: TypeAlias = Any

# As in opkiln.h.
_TERM_RANK = -1


class Sizes:
    """`arguments` are by their names in the spec, and `types` are those of an example of them."""

    def __init__(
        self, operator: _core.Description, arguments: Mapping[str, Any], types: Mapping[str, Type]
    ) -> None:
        self._operator, self._types = operator, types
        dimensions = list(enumerate(operator.dimensions))
        self._ranks = {at: 1 for at, each in dimensions if not each.is_group}
        self._ranks |= {at: 0 for at, each in dimensions if each.is_row}
        # By dimension, and axis within it.
        self._sizes: dict[tuple[int, int], Size] = {}

        # Each says that some dimensions, joined, have a rank or a shape.
        self._rank_rules: list[tuple[list[int], int]] = []
        self._shape_rules: list[tuple[list[int], Sequence[Size]]] = []
        self._broadcasts: list[tuple[list[int], Sequence[Size]]] = []
        self._add_tensors(arguments)
        self._add_params(arguments)
        self._solve()

    def of(self, output: _core.Tensor) -> list[Size]:
        """A size that no argument gives is a default, and so that of the example."""
        example, places = self._types[output.name].shape, self._find_places(output.dimensions)
        if example is not None and places is not None:
            sizes = [self._sizes.get(*pair) for pair in zip(places, example, strict=True)]
            if all(size is not None for size in sizes):
                return sizes
        raise ValueError(
            f"{self._operator.name}: the arguments do not determine the shape of '{output.name}'"
        )

    def _add_tensors(self, arguments: Mapping[str, Any]) -> None:
        for tensor in self._operator.inputs:
            value = arguments.get(tensor.name)
            rules = self._broadcasts if tensor.broadcasts else self._shape_rules
            if isinstance(value, torch.Tensor):
                rules.append((tensor.dimensions, value.shape))
            elif tensor.role == "or_count":
                rules.append((tensor.dimensions, [value]))
        for tensor in self._operator.outputs:
            if (shape := self._types.get(tensor.name, Type()).shape) is not None:
                self._rank_rules.append((tensor.dimensions, len(shape)))

    def _add_params(self, arguments: Mapping[str, Any]) -> None:
        tensors = [*self._operator.inputs, *self._operator.outputs]
        for param in self._operator.params:
            value = arguments.get(param.name, param.default)
            if param.binds < 0 or value is None:
                continue
            dimensions = tensors[param.tensor].dimensions if param.tensor >= 0 else [param.binds]
            match param.kind:
                case "shape":
                    self._shape_rules.append((dimensions, value))
                case "int":
                    self._shape_rules.append((dimensions, [value]))
                case "bool":
                    self._shape_rules.append((dimensions, [1] if value else []))
                case "axis":
                    at = dimensions.index(param.binds)
                    before, after = (dimensions[:at], value), (dimensions[at + 1 :], -value - 1)
                    self._rank_rules.append(before if value >= 0 else after)

    def _solve(self) -> None:
        self._rank_rules += [(dimensions, len(shape)) for dimensions, shape in self._shape_rules]
        known = -1
        while known < (known := len(self._ranks) + len(self._sizes)):
            for dimensions, rank in self._rank_rules:
                self._unify_rank(dimensions, rank)
            for dimensions, shape in self._shape_rules:
                for place, size in zip(self._find_places(dimensions) or (), shape, strict=False):
                    self._unify_size(place, size)
            for at, dimension in enumerate(self._operator.dimensions):
                if dimension.is_sum:
                    self._unify_sum(at, dimension)
            # An input that broadcasts gives only what nothing else does.
            if known == len(self._ranks) + len(self._sizes) and self._broadcasts:
                self._apply_broadcasts()

    def _find_places(self, dimensions: list[int]) -> list[tuple[int, int]] | None:
        if any(at not in self._ranks for at in dimensions):
            return None
        return [(at, axis) for at in dimensions for axis in range(self._ranks[at])]

    def _unify_rank(self, dimensions: list[int], rank: int) -> None:
        unknown = [at for at in dimensions if at not in self._ranks]
        left = rank - sum(self._ranks.get(at, 0) for at in dimensions)
        if left == 0 or len(set(unknown)) == 1:
            self._ranks |= {at: left // len(unknown) for at in unknown}

    def _unify_size(self, place: tuple[int, int], size: Size) -> None:
        known = self._sizes.setdefault(place, size)
        if known is not size:
            torch._check(known == size)

    def _read_term(self, term: _core.Term) -> Size:
        rank = self._ranks.get(term.dimension)
        if rank is None or term.axis == _TERM_RANK:
            return rank
        return self._sizes.get((term.dimension, term.axis)) if term.axis < rank else 1

    def _unify_sum(self, at: int, dimension: _core.Dimension) -> None:
        values = [(term, self._read_term(term)) for term in dimension.terms]
        unknown = [term for term, value in values if value is None]
        total = sum((t.factor * v for t, v in values if v is not None), start=dimension.constant)
        if not unknown:
            self._unify_size((at, 0), total)
        elif len(unknown) == 1 and (at, 0) in self._sizes:
            term = unknown[0]
            value = (self._sizes[at, 0] - total) // term.factor
            if term.axis == _TERM_RANK:
                self._ranks[term.dimension] = int(value)
            else:
                self._sizes[term.dimension, term.axis] = value

    def _apply_broadcasts(self) -> None:
        for dimensions, shape in self._broadcasts:
            places = self._find_places(dimensions) or []
            for place, size in zip(reversed(places), reversed(shape), strict=False):
                if not guard_or_false(size == 1):
                    self._sizes.setdefault(place, size)
