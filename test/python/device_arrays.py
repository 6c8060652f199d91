"""Arrays on the stand-in CUDA driver, in place of a framework's. Their memory is the host's."""

import contextlib
import ctypes as c
import types

import numpy as np

CUDA = 2
# In a versioned DLPack capsule: the offset of the DLTensor, its size, and its device's offset.
TENSOR_OFFSET, TENSOR_BYTES, DEVICE_OFFSET = 32, 48, 8

_open_capsule = c.PYFUNCTYPE(c.c_void_p, c.py_object, c.c_char_p)(
    ("PyCapsule_GetPointer", c.pythonapi)
)
_make_capsule = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)(
    ("PyCapsule_New", c.pythonapi)
)


def _tensor_in(capsule):
    return _open_capsule(capsule, b"dltensor_versioned") + TENSOR_OFFSET


def _device_in(capsule):
    return (c.c_int32 * 2).from_address(_tensor_in(capsule) + DEVICE_OFFSET)


class DeviceArray:
    """Says that a NumPy array is on a CUDA device, and notes the streams that it is asked for."""

    def __init__(self, values, device=0):
        self.host, self.device_id, self.streams = np.asarray(values), device, []

    def __dlpack_device__(self):
        return CUDA, self.device_id

    def __dlpack__(self, *, stream, max_version):
        self.streams.append(stream)
        capsule = self.host.__dlpack__(max_version=max_version)
        _device_in(capsule)[:] = self.__dlpack_device__()
        return capsule


def to_host(array):
    """What an array on the stand-in device holds now, with no wait."""

    class OnHost:
        def __dlpack__(self, **_):
            capsule = array.__dlpack__(stream=None, max_version=(1, 0))
            _device_in(capsule)[:] = 1, 0
            return capsule

    return np.from_dlpack(OnHost()).copy()


def make_cupy(streams):
    """The few names of CuPy that the binding uses. `streams` has each device's current one."""
    current = [0]

    class Device(contextlib.AbstractContextManager):
        def __init__(self, device=None):
            self.id = current[-1] if device is None else device

        def __enter__(self):
            current.append(self.id)

        def __exit__(self, *_):
            current.pop()

    class ndarray(DeviceArray):
        def __init__(self, values):
            super().__init__(values, current[-1])
            self.device = Device()
            # A pool would hand freed memory on only in stream order.
            module.pool.append(self)

    def get_current_stream():
        return types.SimpleNamespace(ptr=streams[current[-1]])

    module = types.SimpleNamespace(
        ndarray=ndarray,
        asarray=ndarray,
        empty=lambda shape, dtype: ndarray(np.full(shape, 99, dtype)),
        cuda=types.SimpleNamespace(Device=Device, get_current_stream=get_current_stream),
        pool=[],
    )
    return module


class ExchangeAPI(c.Structure):
    """DLPack's C exchange API for DeviceArray, as PyTorch has it for its tensors."""

    NAME = b"dlpack_exchange_api"
    Borrow = c.PYFUNCTYPE(c.c_int, c.py_object, c.c_void_p)
    CurrentStream = c.PYFUNCTYPE(c.c_int, c.c_int, c.c_int32, c.POINTER(c.c_void_p))
    _fields_ = (
        ("version", c.c_uint32 * 2),
        ("unused", c.c_void_p * 4),
        ("borrow", Borrow),
        ("current_stream", CurrentStream),
    )

    def __init__(self, streams):
        def borrow(array, tensor):
            array.capsule = array.__dlpack__(stream="borrowed", max_version=(1, 0))
            c.memmove(tensor, _tensor_in(array.capsule), TENSOR_BYTES)
            return 0

        def current_stream(device_type, device, stream):
            stream[0] = streams[device]
            return 0

        super().__init__(
            (1, 3), borrow=self.Borrow(borrow), current_stream=self.CurrentStream(current_stream)
        )

    def capsule(self):
        return _make_capsule(c.addressof(self), self.NAME, None)
