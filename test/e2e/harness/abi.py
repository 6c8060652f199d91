"""The types of opkiln.h and dlpack.h."""

import ctypes as c
import enum

ABI_VERSION = 1
BINDING_WORDS = 528
MAX_RANK = 16
UNKNOWN, ABSENT = -1, -2
TERM_RANK = -1
INFER_SHAPES, INFER_DTYPES, INFER_ALL = 1, 2, 7
DL_CPU, DL_CUDA = 1, 2

Status = enum.IntEnum(
    "Status", "OK INCOMPLETE SHAPE DTYPE VALUE INDEX WORKSPACE DEVICE USAGE", start=0
)
Role = enum.IntEnum(
    "Role", "PLAIN OPTIONAL OR_COUNT OR_SCALAR ACCUMULATED IN_PLACE ON_REQUEST", start=0
)
ParamKind = enum.IntEnum("ParamKind", "FLOAT INT BOOL ENUM DTYPE SHAPE AXIS", start=0)


def struct(name, base=c.Structure, /, **fields):
    return type(name, (base,), {"_fields_": list(fields.items())})


Sizes = c.POINTER(c.c_int64)


def sizes(values):
    return (c.c_int64 * len(values))(*values)


DLTensor = struct(
    "DLTensor",
    data=c.c_void_p,
    device_type=c.c_int32,
    device_id=c.c_int32,
    ndim=c.c_int32,
    code=c.c_uint8,
    bits=c.c_uint8,
    lanes=c.c_uint16,
    shape=Sizes,
    strides=Sizes,
    byte_offset=c.c_uint64,
)
Rng = struct("Rng", seed=c.c_uint64, offset=c.c_uint64)
Shape = struct("Shape", rank=c.c_int32, sizes=Sizes)
Value = struct("Value", c.Union, integer=c.c_int64, real=c.c_double, shape=Shape)
Type = struct("Type", dtype=c.c_int, rank=c.c_int32, sizes=c.c_int64 * MAX_RANK)
Shard = struct("Shard", rank=c.c_int32, whole_shape=Sizes, origin=Sizes)

Task = c.CFUNCTYPE(None, c.c_void_p, c.c_int64)
ParallelFor = c.CFUNCTYPE(None, c.c_void_p, c.c_int64, Task, c.c_void_p)
DeviceState = struct(
    "DeviceState", wait=c.CFUNCTYPE(c.c_int, c.c_void_p), release=c.CFUNCTYPE(None, c.c_void_p)
)
Context = struct(
    "Context",
    abi_version=c.c_uint32,
    num_threads=c.c_int32,
    parallel_for=ParallelFor,
    parallel_for_host=c.c_void_p,
    stream=c.c_void_p,
    workspace=c.c_void_p,
    workspace_size=c.c_size_t,
    shard=c.POINTER(Shard),
    target=c.c_char_p,
    defer_errors=c.c_bool,
    rng_on_device=c.c_bool,
    workspace_needed=c.c_size_t,
    device_state=c.POINTER(DeviceState),
    error=c.c_char * 512,
)

Param = struct(
    "Param",
    name=c.c_char_p,
    doc=c.c_char_p,
    kind=c.c_int,
    required=c.c_bool,
    default_value=Value,
    num_choices=c.c_int32,
    choices=c.POINTER(c.c_char_p),
    binds=c.c_int32,
    tensor=c.c_int32,
    may_be_tensor=c.c_bool,
)
TypeVariable = struct("TypeVariable", name=c.c_char_p, allowed=c.c_uint32, fallback=c.c_int)
Term = struct("Term", factor=c.c_int64, dimension=c.c_int32, axis=c.c_int32)
Dimension = struct(
    "Dimension",
    name=c.c_char_p,
    is_group=c.c_bool,
    is_sum=c.c_bool,
    num_terms=c.c_int32,
    terms=c.POINTER(Term),
    constant=c.c_int64,
    is_row=c.c_bool,
)
Tensor = struct(
    "Tensor",
    name=c.c_char_p,
    doc=c.c_char_p,
    type_variable=c.c_int32,
    num_dimensions=c.c_int32,
    dimensions=c.POINTER(c.c_int32),
    broadcasts=c.c_bool,
    role=c.c_int,
    partner=c.c_int32,
)
Operator = struct(
    "Operator",
    abi_version=c.c_uint32,
    name=c.c_char_p,
    summary=c.c_char_p,
    doc=c.c_char_p,
    num_inputs=c.c_int32,
    num_outputs=c.c_int32,
    tensors=c.c_void_p,
    num_params=c.c_int32,
    params=c.POINTER(Param),
    num_type_variables=c.c_int32,
    type_variables=c.c_void_p,
    num_dimensions=c.c_int32,
    dimensions=c.c_void_p,
    draw_sites=c.c_int32,
    call=c.CFUNCTYPE(c.c_int, *[c.c_void_p] * 5),
    infer=c.CFUNCTYPE(c.c_int, *[c.c_void_p] * 4, c.c_uint32),
    workspace_size=c.CFUNCTYPE(c.c_int, *[c.c_void_p] * 4, c.c_int, c.c_void_p),
    implementation=c.c_void_p,
    tensor_form=c.c_void_p,
    num_gradients=c.c_int32,
    gradients=c.c_void_p,
)
Library = struct(
    "Library",
    abi_version=c.c_uint32,
    name=c.c_char_p,
    num_operators=c.c_int32,
    operators=c.POINTER(c.POINTER(Operator)),
)
