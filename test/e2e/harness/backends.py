"""Runs operators on NumPy arrays, on one back end or on several."""

import contextlib
import ctypes as c
from pathlib import Path

import numpy as np
from numpy.lib.array_utils import byte_bounds

from . import abi, dtypes
from .library import (
    ABSENT,
    CallError,
    Type,
    describe,
    describe_stand_in,
    new_context,
    raise_on_error,
)

AVX2 = {"avx2", "fma", "f16c", "bmi1", "bmi2"}
CPU_FEATURES = {
    "x86-64": set(),
    "x86-64-v3": AVX2,
    "x86-64-v3-wide": AVX2,
    "x86-64-v4": AVX2 | {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"},
}
# Fills fresh outputs, so that an element left unwritten shows.
FILLER = 0xA5


def missing_features(target):
    return CPU_FEATURES.get(target, set()) - set(Path("/proc/cpuinfo").read_text().split())


def allocate(shape, dtype, misalignment=0):
    """An array that starts `misalignment` bytes past a multiple of 64."""
    dtype = dtypes.numpy_dtype(dtype)
    memory = np.full(int(np.prod(shape)) * dtype.itemsize + 128, FILLER, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % 64 + misalignment)


def owner_of(array):
    return owner_of(array.base) if isinstance(array.base, np.ndarray) else array


class CpuSession:
    """A context, and the memory of its calls."""

    device_type = abi.DL_CPU

    def __init__(self, backend, stack, **fields):
        self.backend = backend
        self.stack = stack
        self.context = new_context(target=backend.target and backend.target.encode(), **fields)
        self.arrays = []

    def place(self, array):
        """The address of the array's first element on the device."""
        self.arrays.append(array)
        return array.ctypes.data

    def fetch(self, array):
        """Brings the array up to date."""

    def call(self, name, arrays, params, rng=None, byte_offsets=False, workspace=None):
        """`rng` is a pointer. With `byte_offsets`, each tensor's data is its owner's start."""
        tensors = []
        for array in arrays:
            if not isinstance(array, np.ndarray):
                tensors.append(describe_stand_in(array))
                continue
            skipped = array.ctypes.data - byte_bounds(owner_of(array))[0] if byte_offsets else 0
            tensors.append(describe(array, self.place(array), self.device_type, skipped))
        if workspace is not None:
            self.context.workspace = self.place(workspace)
            self.context.workspace_size = workspace.nbytes
        raise_on_error(self.invoke(name, tensors, params, rng), self.context)

    def invoke(self, name, tensors, params, rng):
        return self.backend.operators[name].bind(self.context, tensors, params, rng)()


class CudaSession(CpuSession):
    """Mirrors the whole owner of each array, so that stray writes come back too."""

    device_type = abi.DL_CUDA

    def __init__(self, backend, stack, **fields):
        super().__init__(backend, stack, **fields)
        self.mirrors = {}
        stack.callback(self.release)

    def place(self, array):
        start, end = byte_bounds(owner_of(array))
        if start not in self.mirrors:
            driver, misalignment = self.backend.driver, start % 256
            memory = self.stack.enter_context(driver.memory(misalignment + end - start))
            self.mirrors[start] = memory + misalignment
            driver.upload(self.mirrors[start], start, end - start)
        return self.mirrors[start] + super().place(array) - start

    def fetch(self, array):
        start, end = byte_bounds(owner_of(array))
        self.backend.driver.synchronize(self.context.stream)
        self.backend.driver.download(start, self.mirrors[start], end - start)

    def wait(self):
        """opkiln_context_wait."""
        if self.context.device_state:
            status = self.context.device_state.contents.wait(c.byref(self.context))
            raise_on_error(status, self.context)

    def release(self):
        if self.context.device_state:
            self.context.device_state.contents.release(c.byref(self.context))


class Backend:
    """A target of None lets the runtime choose. With a driver, tensors are on its GPU."""

    def __init__(self, operators, target, driver=None):
        self.operators = operators
        self.target = target
        self.driver = driver
        self.name = target or ("cuda" if driver else "cpu")
        self.session_type = CudaSession if driver else CpuSession

    @contextlib.contextmanager
    def session(self, **context_fields):
        with contextlib.ExitStack() as stack:
            yield self.session_type(self, stack, **context_fields)

    def __call__(self, name, *inputs, out=None, rng=None, seed=0, offset=0, **arguments):
        """Returns the output, or a list of several.

        An input is an array, or else None, a Count or a Python number that is passed by value.
        `arguments` holds the operator's parameters, and may hold `context` (fields of
        opkiln_context), `shard` (the whole shape and the origin) and `byte_offsets`.
        """
        operator = self.operators[name]
        fields = dict(arguments.pop("context", {}))
        byte_offsets = arguments.pop("byte_offsets", False)
        if shard := arguments.pop("shard", None):
            fields["shard"] = c.pointer(abi.Shard(len(shard[0]), *map(abi.sizes, shard)))

        if out is None:
            _, types = operator.infer([Type.of(array) for array in inputs], arguments)
            outputs = [
                None if t == ABSENT else allocate(t.shape, t.dtype) for t in types[len(inputs) :]
            ]
        else:
            outputs = out if isinstance(out, list) else [out]
        arrays = [*inputs, *outputs]
        outputs = [output for output in outputs if output is not None]

        with self.session(**fields) as session:
            types = [Type.of(array) for array in arrays]
            size = operator.workspace_size(session.context, types, arguments, session.device_type)
            state = c.byref(rng or abi.Rng(seed, offset))
            workspace = allocate((size,), "uint8") if size else None
            try:
                session.call(name, arrays, arguments, state, byte_offsets, workspace)
            finally:
                for output in outputs:
                    session.fetch(output)
        return outputs[0] if len(outputs) == 1 else outputs


class Everywhere:
    """Runs a call on each back end, and requires the same bits or the same error of all."""

    def __init__(self, backends):
        self.backends = backends

    def __call__(self, *inputs, **arguments):
        first, *others = self.backends
        expected = self.outcome(first, inputs, arguments)
        for backend in others:
            actual = self.outcome(backend, inputs, arguments)
            label = f"{backend.name} against {first.name}"
            if isinstance(expected, CallError) or isinstance(actual, CallError):
                assert repr(actual) == repr(expected), f"{label}: {actual!r}, not {expected!r}"
                assert actual.status == expected.status, label
                continue
            for got, wanted in zip(actual, expected, strict=True):
                dtypes.assert_same_bits(got, wanted, label)
        if isinstance(expected, CallError):
            raise expected
        return expected[0] if len(expected) == 1 else expected

    @staticmethod
    def outcome(backend, inputs, arguments):
        assert not arguments.keys() & {"out", "rng"}, "back ends would share it"
        try:
            result = backend(*inputs, **arguments)
        except CallError as error:
            return error
        return result if isinstance(result, list) else [result]
