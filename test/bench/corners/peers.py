"""Binds NumPy's and PyTorch's functions to the arrays of a case."""

from functools import partial

import numpy as np
from calls import as_tensor
from harness import dtypes


def tensors(*arrays):
    return [as_tensor(array) if isinstance(array, np.ndarray) else array for array in arrays]


def copy_result(call, out):
    if (result := call()) is not out:
        out[...] = result


def bind_peers(in_numpy, in_torch, out, *inputs):
    """Each way takes the output and the inputs, and returns that output or a fresh one."""
    arrays = (out, *inputs)
    if any(isinstance(array, np.ndarray) and array.dtype == dtypes.BFLOAT16 for array in arrays):
        in_numpy = []
    peers = {}
    for peer, ways, given in ("NumPy", in_numpy, arrays), ("PyTorch", in_torch, tensors(*arrays)):
        for number, way in enumerate(ways):
            call = partial(way, *given)
            # A fresh result cannot stand in for an output that is a view.
            is_packed = out.flags.c_contiguous
            peers[peer, number] = call if is_packed else partial(copy_result, call, given[0])
    return peers
