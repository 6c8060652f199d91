"""A back end for another processor, whose calls emulated/serve_calls.c makes under qemu.

The structs of the ABI have one layout on every platform, so only their pointers change.
"""

import contextlib
import ctypes as c
import mmap
import shlex
import subprocess
import tempfile

from . import abi
from .backends import Backend, CudaSession

MEMORY_BYTES = 1 << 30
ALIGNMENT = 256

Request = abi.struct(
    "Request",
    **dict.fromkeys(["name", "context", "tensors", "params", "rng"], c.c_void_p),
    is_tensor_form=c.c_bool,
)


class Emulator:
    """The server, and its memory, which is handled like a GPU's."""

    def __init__(self, command):
        with tempfile.NamedTemporaryFile() as file:
            file.truncate(MEMORY_BYTES)
            self.shared = mmap.mmap(file.fileno(), MEMORY_BYTES)
            words = [*shlex.split(command), file.name, str(MEMORY_BYTES)]
            self.server = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            self.base = self.receive(c.c_uint64)
        self.used = 0

    def receive(self, kind):
        answer = self.server.stdout.read(c.sizeof(kind))
        assert answer, f"the emulator ended with status {self.server.wait()}"
        return kind.from_buffer_copy(answer).value

    def call(self, request_address):
        self.server.stdin.write(c.c_uint64(request_address))
        self.server.stdin.flush()
        return self.receive(c.c_int32)

    @contextlib.contextmanager
    def memory(self, size):
        start = self.used
        self.used += size + -size % ALIGNMENT
        try:
            yield self.base + start
        finally:
            self.used = start

    def span(self, address, size):
        return slice(address - self.base, address - self.base + size)

    def upload(self, address, source, size):
        self.shared[self.span(address, size)] = c.string_at(source, size)

    def download(self, destination, address, size):
        c.memmove(destination, self.shared[self.span(address, size)], size)

    def synchronize(self, stream):
        """A call has ended when it is answered."""


class EmulatedSession(CudaSession):
    device_type = abi.DL_CPU

    def copy(self, source, size):
        address = self.stack.enter_context(self.backend.driver.memory(size))
        self.backend.driver.upload(address, source, size)
        return address

    def copy_struct(self, struct):
        return self.copy(c.byref(struct), c.sizeof(struct))

    def copy_sizes(self, sizes, count):
        return sizes and c.cast(self.copy(sizes, 8 * count), abi.Sizes)

    def copy_tensor(self, tensor):
        if hasattr(tensor, "owner"):
            tensor.data = self.copy(tensor.data, tensor.owner.nbytes)
        tensor.shape = self.copy_sizes(tensor.shape, tensor.ndim)
        tensor.strides = self.copy_sizes(tensor.strides, tensor.ndim)
        return self.copy_struct(tensor)

    def copy_params(self, operator, params):
        values = operator.pack_params(params)
        for param, value in zip(operator.params.values(), values, strict=True):
            if param.kind == abi.ParamKind.SHAPE and value.shape.rank > 0:
                value.shape.sizes = self.copy_sizes(value.shape.sizes, value.shape.rank)
        return self.copy_struct(values)

    def copy_context(self):
        context = abi.Context.from_buffer_copy(self.context)
        context.workspace, context.workspace_size = None, 0
        if context.shard:
            given = context.shard.contents
            lists = [
                self.copy_sizes(each, given.rank) for each in (given.whole_shape, given.origin)
            ]
            shard = abi.Shard(given.rank, *lists)
            context.shard = c.cast(self.copy_struct(shard), c.POINTER(abi.Shard))
        return self.copy_struct(context)

    def invoke(self, name, tensors, params, rng):
        emulator = self.backend.driver
        rng = rng or c.byref(abi.Rng())
        addresses = [tensor and self.copy_tensor(tensor) for tensor in tensors]
        request = Request(
            name=self.copy_struct(c.create_string_buffer(name.removesuffix("_tensors").encode())),
            context=self.copy_context(),
            tensors=self.copy_struct((c.c_void_p * len(tensors))(*addresses)),
            params=self.copy_params(self.backend.operators[name], params),
            rng=self.copy(rng, c.sizeof(abi.Rng)),
            is_tensor_form=name.endswith("_tensors"),
        )
        status = emulator.call(self.copy_struct(request))
        emulator.download(rng, request.rng, c.sizeof(abi.Rng))
        error = abi.Context.error
        place = c.byref(self.context, error.offset)
        emulator.download(place, request.context + error.offset, error.size)
        return status


class EmulatedBackend(Backend):
    """`operators` are this machine's, and serve for inference only."""

    def __init__(self, operators, command):
        super().__init__(operators, None, Emulator(command))
        self.name = "emulated"
        self.session_type = EmulatedSession
