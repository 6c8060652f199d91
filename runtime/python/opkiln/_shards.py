"""A random tensor as a recipe, from which any worker makes any block."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from . import _core, _dtypes
from ._infer import Type, infer
from ._kinds import Array
from ._library import get_description
from ._rng import Rng
from ._signature import Signature


def split_params(params: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Array]]:
    """The parameters that all blocks share, and the arrays of which each needs its part."""
    arrays = {name: value for name, value in params.items() if np.ndim(value) > 0}
    return {name: value for name, value in params.items() if name not in arrays}, arrays


def _suits_blocks(operator: _core.Description) -> bool:
    has_size = any(param.kind == "int" and param.binds >= 0 for param in operator.params)
    has_one_tensor = len(operator.inputs) + len(operator.outputs) == 1
    return operator.draw_sites > 0 and has_one_tensor and not has_size


class Draw:
    """One call of an operator that draws. It holds no array, and can be pickled."""

    def __init__(
        self,
        function: Callable[..., Any],
        shape: Sequence[int],
        dtype: object,
        shared: dict[str, Any],
        array_names: Sequence[str],
        rng: Rng,
    ) -> None:
        """Refuses what it can of a bad call. Otherwise it advances `rng`, as the call would."""
        description = get_description(function)
        if not _suits_blocks(description):
            raise TypeError(
                f"{description.name} cannot be made in blocks, which takes an operator that draws "
                "one output of any shape from parameters alone, as random_normal does"
            )
        if not isinstance(rng, Rng):
            raise TypeError(f"rng is {rng!r}, but it must be an opkiln.Rng")
        output = description.outputs[0].name
        inferred = infer(function, {output: Type(dtype)}, only="dtypes")[output].dtype
        if inferred is None:
            raise TypeError(f"{description.name} has no default dtype, so it needs one")
        self.dtype = _dtypes.to_numpy(inferred)
        self._function, self._shape = function, tuple(shape)
        self._shared, self._array_names = shared, array_names
        self._options = Signature(description).options

        self._state = rng.seed, rng.offset
        if self._shape:
            origin = (0,) * len(self._shape)
            nothing = [np.empty(origin, np.int64)] * len(array_names)
            self.fill(np.empty(origin, self.dtype), origin, nothing)
        self._state = rng._claim(description.draw_sites)

    def fill(self, block: Array, origin: Sequence[int], parts: Sequence[Array]) -> Array:
        """`parts` has the block's part of each parameter that is an array."""
        values = {"out": block, "rng": Rng(*self._state), "shard": (self._shape, tuple(origin))}
        options = {self._options[option].name: value for option, value in values.items()}
        arrays = dict(zip(self._array_names, parts, strict=True))
        return self._function(**self._shared, **arrays, **options)
