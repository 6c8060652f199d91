"""Fills a tensor that is spread over processes, with no communication."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import torch

from .._rng import Rng
from .._shards import Draw, split_params

AnyTensor = TypeVar("AnyTensor", bound=torch.Tensor)


def _cut(tensor: torch.Tensor, origin: Sequence[int], sizes: Sequence[int]) -> torch.Tensor:
    pairs = zip(origin, sizes, strict=True)
    return tensor[tuple(slice(start, start + size) for start, size in pairs)]


def _to_tensor(values: object) -> torch.Tensor:
    # Through NumPy, Python's floats keep all 64 bits.
    return values if isinstance(values, torch.Tensor) else torch.from_numpy(np.array(values))


def _list_blocks(tensor: torch.Tensor) -> list[tuple[torch.Tensor, tuple[int, ...]]]:
    """This process's blocks, each with its origin in the whole."""
    # Importing these takes a second.
    from torch.distributed.tensor import DTensor
    from torch.distributed.tensor._utils import compute_local_shape_and_chunks

    if not isinstance(tensor, DTensor):
        return [(tensor, (0,) * tensor.ndim)]
    if any(placement.is_partial() for placement in tensor.placements):
        raise ValueError(f"the placements are {tensor.placements}, but none may be Partial")
    shape, *chunks = compute_local_shape_and_chunks(
        tensor.shape, tensor.device_mesh, tensor.placements
    )
    local = tensor.to_local()
    if chunks[0] and local.shape != shape:
        raise ValueError(
            f"the local shape is {tuple(local.shape)}, but the placements give {tuple(shape)}"
        )
    return [
        (_cut(local, start, sizes), origin)
        for origin, start, sizes in zip(*chunks, strict=True)
        if all(sizes)
    ]


@torch.no_grad()
def init_(
    tensor: AnyTensor, function: Callable[..., Any], /, *, rng: Rng, **params: Any
) -> AnyTensor:
    """Fills a tensor or a DTensor with `function(shape=tensor.shape, rng=rng, **params)`.

    Each process makes only its own part, and must pass an `rng` in the same state. A parameter
    may be an ordinary array that broadcasts to the whole.
    """
    blocks = _list_blocks(tensor)
    shared, arrays = split_params(params)
    wholes = [_to_tensor(each).to(tensor.device).expand(tensor.shape) for each in arrays.values()]
    draw = Draw(function, tensor.shape, tensor.dtype, shared, list(arrays), rng)
    for block, origin in blocks:
        draw.fill(block, origin, [_cut(whole, origin, block.shape) for whole in wholes])
    torch.autograd.graph.increment_version(tensor)
    return tensor
