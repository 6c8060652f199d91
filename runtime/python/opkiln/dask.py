"""Random tensors as lazy Dask arrays."""

import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any

import dask.array as da
import numpy as np

from . import _rng
from ._kinds import Array
from ._shards import Draw, split_params

__all__ = ["random"]


def _make_chunk(draw: Draw, *parts: Array, block_info: Any = None) -> Array:
    chunk = block_info[None]
    origin = [start for start, _ in chunk["array-location"]]
    return draw.fill(np.empty(chunk["chunk-shape"], draw.dtype), origin, parts)


def random(
    function: Callable[..., Any],
    /,
    shape: int | Iterable[int],
    *,
    chunks: Any = "auto",
    dtype: object = None,
    rng: _rng.Rng | None = None,
    **params: Any,
) -> Array:
    """The result of `function(shape=shape, dtype=dtype, rng=rng, **params)`, in any chunks.

    It advances `rng` now, as that call would. A parameter may be an array, Dask's too, that
    broadcasts to `shape`.
    """
    sizes = tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
    shared, arrays = split_params(params)
    wholes = [da.broadcast_to(da.asarray(each), sizes) for each in arrays.values()]
    draw = Draw(function, sizes, dtype, shared, list(arrays), _rng.DEFAULT if rng is None else rng)
    chunks = da.core.normalize_chunks(chunks, sizes, dtype=draw.dtype)
    return da.map_blocks(
        functools.partial(_make_chunk, draw),
        *(whole.rechunk(chunks) for whole in wholes),
        token=function.__name__,
        chunks=chunks,
        dtype=draw.dtype,
        meta=np.empty((0,) * len(sizes), draw.dtype),
    )
