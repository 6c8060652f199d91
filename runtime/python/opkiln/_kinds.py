"""The libraries of arrays, and what the binding asks of each.

A device is the number of a CUDA device, or None for the CPU.
"""

import functools
import importlib
import re
import sys
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from . import _core, _dtypes
from ._errors import DeviceError

Array: TypeAlias = Any
Device: TypeAlias = int | None
Shape: TypeAlias = tuple[int, ...]


class Kind(_core.Kind):
    """Any library that speaks DLPack. Results reach it through its `from_dlpack`, if it has one."""

    def __init__(
        self,
        namespace: Any = None,
        exchange_api: object = None,
        has_streams: bool = False,
        is_torch: bool = False,
    ) -> None:
        super().__init__(exchange_api, has_streams, is_torch)
        self.namespace = namespace

    def admit(self, operator: str, name: str, array: Array, is_output: bool) -> None:
        """Refuses an array that a call must not use, and notes that an output will change."""

    def current_device(self) -> int:
        return 0

    def stream(self, device: int) -> int:
        return 0

    def export(self, array: Array, stream: int | None) -> object:
        # DLPack spells the default stream 1.
        stream = 1 if stream == 0 else stream
        try:
            return array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:
            # As the protocol says: a producer older than DLPack 1 has no max_version.
            return array.__dlpack__(stream=stream)

    def empty(self, shape: Shape, dtype: str, device: Device) -> Array:
        if device is None and self.namespace is None:
            return np.empty(shape, _dtypes.to_numpy(dtype))
        return _core.allocate(shape, _dtypes.to_code(dtype), device)

    def copy_in(self, values: npt.NDArray[Any], device: Device) -> Array:
        """An input with these values on the device; any kind will do."""
        if device is None:
            return values
        code = _dtypes.to_code(values.dtype.name)
        return _core.allocate(values.shape, code, device, values.tobytes())

    def finish(self, array: Array) -> Array:
        """The result for what `empty` made, once the call has filled it."""
        return array if self.namespace is None else self.namespace.from_dlpack(array)


class Jax(Kind):
    def __init__(self) -> None:
        super().__init__(importlib.import_module("jax.numpy"))
        self.dtypes = importlib.import_module("jax.dtypes")
        self.tracer = importlib.import_module("jax.core").Tracer

    def admit(self, operator: str, name: str, array: Array, is_output: bool) -> None:
        if isinstance(array, self.tracer):
            raise TypeError(
                f"{operator}: '{name}' is being traced, but a call needs its values; "
                "call it outside jax.jit and jax.grad"
            )
        if is_output:
            raise ValueError(f"{operator}: '{name}' is a JAX array, which is read-only")

    def empty(self, shape: Shape, dtype: str, device: Device) -> Array:
        narrowed = self.dtypes.canonicalize_dtype(_dtypes.to_numpy(dtype)).name
        if narrowed != dtype:
            raise TypeError(
                f"the result is {dtype}, but JAX would cut it to {narrowed}; set jax_enable_x64"
            )
        return super().empty(shape, dtype, device)


class CuPy(Kind):
    def __init__(self) -> None:
        super().__init__(has_streams=True)
        self.cupy = importlib.import_module("cupy")

    def current_device(self) -> int:
        return int(self.cupy.cuda.Device().id)

    def stream(self, device: int) -> int:
        with self.cupy.cuda.Device(device):
            return int(self.cupy.cuda.get_current_stream().ptr)

    def export(self, array: Array, stream: int | None) -> object:
        with array.device:
            return super().export(array, stream)

    def empty(self, shape: Shape, dtype: str, device: Device) -> Array:
        if device is None:
            return super().empty(shape, dtype, device)
        with self.cupy.cuda.Device(device):
            return self.cupy.empty(shape, _dtypes.to_numpy(dtype))

    def copy_in(self, values: npt.NDArray[Any], device: Device) -> Array:
        if device is None:
            return values
        with self.cupy.cuda.Device(device):
            return self.cupy.asarray(values)


class Torch(Kind):
    def __init__(self) -> None:
        torch = importlib.import_module("torch")
        exchange_api = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)
        super().__init__(exchange_api=exchange_api, has_streams=True, is_torch=True)
        self.torch = torch
        self.forward_ad = torch.autograd.forward_ad
        self.dtypes = {name: getattr(torch, name) for name in _dtypes.NAMES}

    def admit(self, operator: str, name: str, array: Array, is_output: bool) -> None:
        if array.requires_grad and self.torch.is_grad_enabled():
            raise ValueError(
                f"{operator}: '{name}' requires a gradient, but this call records none; "
                "use torch.ops with opkiln.torch, detach it or use torch.no_grad()"
            )
        if self.forward_ad.unpack_dual(array).tangent is not None:
            raise ValueError(f"{operator}: '{name}' has a tangent, but this call would drop it")
        if array.is_neg():
            raise ValueError(
                f"{operator}: '{name}' is negated lazily, which DLPack cannot say; "
                "call resolve_neg()"
            )
        if is_output:
            # So that autograd notices if it had saved the old values.
            self.torch.autograd.graph.increment_version(array)

    def current_device(self) -> int:
        return int(self.torch.cuda.current_device())

    def stream(self, device: int) -> int:
        return int(self.torch.cuda.current_stream(device).cuda_stream)

    def export(self, array: Array, stream: int | None) -> object:
        with self.torch.cuda.device_of(array):
            return super().export(array.detach(), stream)

    def empty(self, shape: Shape, dtype: str, device: Device) -> Array:
        """The binding makes tensors on the CPU itself."""
        place = self.torch.device("cuda", device)
        return self.torch.empty(shape, dtype=self.dtypes[dtype], device=place)

    def copy_in(self, values: npt.NDArray[Any], device: Device) -> Array:
        if device is None:
            return values
        # PyTorch takes no bfloat16 from NumPy, so the values travel as bytes.
        as_bytes = self.torch.tensor(values.reshape(-1).view(np.uint8)).cuda(device)
        return as_bytes.view(self.dtypes[values.dtype.name]).reshape(values.shape)


NUMPY = Kind()
DLPACK = Kind()

# By the name of its module: each kind, and the name of its class of arrays.
_FRAMEWORKS = {"torch": (Torch, "Tensor"), "cupy": (CuPy, "ndarray"), "jax": (Jax, "Array")}
NAMES = ["numpy", *_FRAMEWORKS, "dlpack"]

# The binding keeps what `find_kind` returns here.
KINDS_BY_TYPE: dict[type, Kind | None] = {}
# The binding finds here, by name, what `choose` has given for no device.
KINDS_ON_THE_CPU: dict[str, Kind] = {}


@functools.cache
def by_name(name: str) -> Kind:
    if name in _FRAMEWORKS:
        return _FRAMEWORKS[name][0]()
    return NUMPY if name == "numpy" else DLPACK


def find_kind(value: object) -> Kind | None:
    """None for a list, a scalar and anything else that NumPy must first make an array of."""
    if isinstance(value, np.ndarray):
        if isinstance(value, np.ma.MaskedArray):
            raise TypeError("a masked array would lose its mask; pass its filled() values")
        return NUMPY
    if isinstance(value, np.generic) or not hasattr(value, "__dlpack__"):
        return None
    for name, (_, class_name) in _FRAMEWORKS.items():
        if isinstance(value, getattr(sys.modules.get(name), class_name, ())):
            return by_name(name)
    if hasattr(value, "__array_namespace__"):
        return Kind(value.__array_namespace__())
    return DLPACK


def _parse_device(operator: str, device: object) -> tuple[bool, int | None]:
    """Whether it is a CUDA device, and its number if it has one."""
    place = re.fullmatch(r"cpu(?::0)?|(cuda)(?::(\d{1,9}))?", str(device))
    if not place:
        raise ValueError(
            f"{operator}: device is {device!r}, but it must be 'cpu', 'cuda' or 'cuda:N'"
        )
    return bool(place[1]), int(place[2]) if place[2] else None


def choose(
    operator: str, name: str | None, device: object, implied: Kind | None
) -> tuple[Kind, Device]:
    """Reads the `kind` and `device` options."""
    if name is not None and name not in NAMES:
        raise ValueError(f"{operator}: kind is {name!r}, but it must be one of {', '.join(NAMES)}")
    is_cuda, number = (name == "cupy", None) if device is None else _parse_device(operator, device)
    if name is None and implied is None:
        name = "torch" if is_cuda or type(device).__module__ == "torch" else "numpy"
    try:
        kind = by_name(name) if name else implied or NUMPY
    except ModuleNotFoundError as error:
        raise ValueError(
            f"{operator}: the result's kind is {name!r}, which is not installed; "
            "choose another with `kind`"
        ) from error

    if (is_cuda and kind is NUMPY) or (not is_cuda and isinstance(kind, CuPy)):
        raise DeviceError(f"{operator}: device is {device!r}, where that kind of array cannot be")
    if name and not is_cuda:
        KINDS_ON_THE_CPU[name] = kind
    return kind, kind.current_device() if is_cuda and number is None else number
