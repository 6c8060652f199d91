"""Compiled tensor operators for NumPy, PyTorch and other DLPack arrays.

>>> import opkiln as ok
>>> ok.ops.take([10, 20, 30], [2, 0])
array([30, 10])
"""

from . import _core, ops
from ._compiler import compile
from ._errors import CompileError, DeviceError
from ._infer import Type, infer
from ._library import Library, load
from ._rng import Rng, seed
from ._stubs import stubs
from ._threads import get_num_threads, set_num_threads

__version__ = _core.VERSION

__all__ = [
    "CompileError",
    "DeviceError",
    "Library",
    "Rng",
    "Type",
    "compile",
    "get_num_threads",
    "infer",
    "load",
    "ops",
    "seed",
    "set_num_threads",
    "stubs",
]
