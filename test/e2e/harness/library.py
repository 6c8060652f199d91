"""A generated library, driven by its descriptors."""

import ctypes as c
import functools
from typing import NamedTuple

import numpy as np

from . import abi, dtypes


class CallError(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = abi.Status(status)


class Count(NamedTuple):
    """An input that is given as a count."""

    count: int


class Type(NamedTuple):
    """None stands for an unknown dtype, rank or size."""

    dtype: str | None = None
    shape: tuple | None = None

    @classmethod
    def of(cls, array):
        if array is None:
            return ABSENT
        if isinstance(array, Count):
            return cls("int64", (array.count,))
        array = np.asarray(array)
        return cls(dtypes.name_of(array), array.shape)

    @classmethod
    def unpack(cls, packed):
        if packed.rank == abi.ABSENT:
            return ABSENT
        sizes = tuple(None if n == abi.UNKNOWN else n for n in packed.sizes[: packed.rank])
        name = [None, *dtypes.NAMES][packed.dtype]
        return cls(name, None if packed.rank == abi.UNKNOWN else sizes)

    def pack(self):
        if self == ABSENT:
            return abi.Type(0, abi.ABSENT)
        sizes = tuple(abi.UNKNOWN if n is None else n for n in self.shape or ())
        rank = abi.UNKNOWN if self.shape is None else len(sizes)
        return abi.Type(dtypes.code_of(self.dtype), rank, sizes)


# The type of an optional input that is left out.
ABSENT = Type("absent")


def new_context(**fields):
    return abi.Context(abi_version=abi.ABI_VERSION, **fields)


def raise_on_error(status, context):
    if status not in (abi.Status.OK, abi.Status.INCOMPLETE):
        raise CallError(status, context.error.decode())


def describe(array, address, device_type=abi.DL_CPU, byte_offset=0):
    """A DLTensor with the array's layout, whose first element is at `address`."""
    return abi.DLTensor(
        data=address - byte_offset,
        device_type=device_type,
        ndim=array.ndim,
        code=dtypes.dlpack_code(dtypes.name_of(array)),
        bits=8 * array.itemsize,
        lanes=1,
        shape=abi.sizes(array.shape),
        strides=abi.sizes([stride // array.itemsize for stride in array.strides]),
        byte_offset=byte_offset,
    )


def describe_stand_in(value):
    """For None, a Count, or a Python number, which stays on the host."""
    if value is None:
        return None
    if isinstance(value, Count):
        return abi.DLTensor(ndim=1, bits=64, lanes=1, shape=abi.sizes(value))
    scalar = np.array(value)
    tensor = describe(scalar, scalar.ctypes.data)
    tensor.owner = scalar
    return tensor


def pack_value(param, value):
    match param.kind:
        case abi.ParamKind.FLOAT:
            return abi.Value(real=value)
        case abi.ParamKind.SHAPE:
            return abi.Value(shape=abi.Shape(len(value), abi.sizes(value)))
        case abi.ParamKind.ENUM:
            return abi.Value(integer=param.choices[: param.num_choices].index(value.encode()))
        case abi.ParamKind.DTYPE:
            return abi.Value(integer=dtypes.code_of(value))
    return abi.Value(integer=value)


class Operator:
    def __init__(self, descriptor):
        self.descriptor = descriptor
        self.address = c.addressof(descriptor)
        self.params = {p.name.decode(): p for p in descriptor.params[: descriptor.num_params]}

    def pack_params(self, given):
        required = {name for name, param in self.params.items() if param.required}
        assert required <= given.keys() <= self.params.keys(), given
        values = [
            pack_value(param, given[name]) if name in given else param.default_value
            for name, param in self.params.items()
        ]
        return (abi.Value * len(values))(*values)

    def infer(self, types, params, flags=abi.INFER_ALL):
        """Returns the status and the refined types. Tensors left out are unknown."""
        count = self.descriptor.num_inputs + self.descriptor.num_outputs
        types = [*types, *[Type()] * (count - len(types))]
        packed = (abi.Type * count)(*(t.pack() for t in types))
        context = new_context()
        status = self.descriptor.infer(
            self.address, c.byref(context), packed, self.pack_params(params), flags
        )
        raise_on_error(status, context)
        return status, [Type.unpack(t) for t in packed]

    def workspace_size(self, context, types, params, device_type):
        packed = (abi.Type * len(types))(*(t.pack() for t in types))
        size = c.c_size_t()
        arguments = (packed, self.pack_params(params), device_type, c.byref(size))
        raise_on_error(
            self.descriptor.workspace_size(self.address, c.byref(context), *arguments), context
        )
        return size.value

    def bind(self, context, tensors, params, rng):
        """The C call with its arguments packed. `rng` is a pointer."""
        pointers = (c.POINTER(abi.DLTensor) * len(tensors))(
            *(tensor and c.pointer(tensor) for tensor in tensors)
        )
        arguments = (self.address, c.byref(context), pointers, self.pack_params(params), rng)
        return functools.partial(self.descriptor.call, *arguments)


def load(path):
    """The library's operators by name, with each tensor form as NAME_tensors."""
    get_library = c.CDLL(str(path)).opkiln_get_library
    get_library.restype = c.POINTER(abi.Library)
    library = get_library().contents
    assert library.abi_version == abi.ABI_VERSION
    descriptors = [pointer.contents for pointer in library.operators[: library.num_operators]]
    operators = {descriptor.name.decode(): Operator(descriptor) for descriptor in descriptors}
    return operators | {
        f"{each.name.decode()}_tensors": Operator(abi.Operator.from_address(each.tensor_form))
        for each in descriptors
        if each.tensor_form
    }
