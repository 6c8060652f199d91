"""Turns a workload into a call of opkiln."""

import ctypes
import functools
import importlib

import ml_dtypes
import numpy as np
import torch
from harness import abi, dtypes, library
from harness.backends import allocate


def bind_c_call(session, operator, arrays, params):
    """The call with its arguments packed, after it has run once."""
    types = list(map(library.Type.of, arrays))
    size = operator.workspace_size(session.context, types, params, session.device_type)
    session.context.workspace = session.place(allocate((size,), "uint8"))
    session.context.workspace_size = size
    tensors = [
        library.describe(array, session.place(array), session.device_type)
        if isinstance(array, np.ndarray)
        else library.describe_stand_in(array)
        for array in arrays
    ]
    call = operator.bind(session.context, tensors, params, ctypes.byref(abi.Rng(seed=1)))
    library.raise_on_error(call(), session.context)
    return call


def as_tensor(array):
    if array.dtype == dtypes.BFLOAT16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def bind_checked_call(session, work):
    arrays = (*work.inputs, work.out, *work.more_outputs)
    call = bind_c_call(session, session.backend.operators[work.operator], arrays, work.params)
    session.fetch(work.out)
    work.check(work.out)
    return call


def name_inputs(operator, work, convert):
    """The arguments by name, as Python takes them."""
    tensors = ctypes.cast(operator.descriptor.tensors, ctypes.POINTER(abi.Tensor))
    return work.params | {
        tensors[place].name.decode(): each.count
        if isinstance(each, library.Count)
        else convert(each)
        for place, each in enumerate(work.inputs)
        if each is not None
    }


def as_numpy(array):
    return array.view(ml_dtypes.bfloat16) if array.dtype == dtypes.BFLOAT16 else array


def bind_python_call(path, operator, work, threads):
    ok = importlib.import_module("opkiln")
    ok.set_num_threads(threads)
    function = getattr(ok.load(path), work.operator.removesuffix("_tensors"))
    arguments = name_inputs(operator, work, as_numpy)
    if not work.more_outputs:
        arguments["out"] = as_numpy(work.out)
    return functools.partial(function, **arguments)


@functools.cache
def register_with_torch(path):
    library = importlib.import_module("opkiln").load(path)
    return importlib.import_module("opkiln.torch").register(library, "sweep")


def bind_torch_call(path, operator, work):
    """None where only `out` could give the result, which torch.ops always allocates."""
    if work.params.get("req") == "add" or not work.out.flags.c_contiguous:
        return None
    arguments = name_inputs(operator, work, as_tensor)
    arguments.pop("req", None)
    if "dtype" in arguments:
        arguments["dtype"] = getattr(torch, arguments["dtype"])
    function = getattr(register_with_torch(path), work.operator.removesuffix("_tensors"))
    return functools.partial(function, **arguments)
