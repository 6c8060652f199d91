"""Every operator gives its usual bits between guard pages, from a binding, and in any mode."""

import copy
import ctypes as c
import itertools
import mmap

import numpy as np
import pytest
from every_operator import every_call
from harness import abi
from harness.backends import CpuSession
from harness.dtypes import assert_same_bits

LIBC, LIBM = c.CDLL(None), c.CDLL("libm.so.6")


def assert_same_results(changed, usual, calls):
    for name, inputs, params in calls:
        results = [run(name, *inputs, **params) for run in (changed, usual)]
        lists = [each if isinstance(each, list) else [each] for each in results]
        for actual, expected in zip(*lists, strict=True):
            assert_same_bits(actual, expected, f"{name} {params}")


def with_fields(backend, **fields):
    changed = copy.copy(backend)
    vars(changed).update(fields)
    return changed


def test_the_calls_cover_the_library(opkiln):
    called = {name for name, _, _ in every_call(1, "float32")}
    assert {line.split()[0] for line in opkiln("list").splitlines()} <= called


def guarded(array, side):
    """A copy that starts or ends at a page which cannot be touched."""
    page = mmap.PAGESIZE
    inside = -(-array.nbytes // page) * page
    memory = np.frombuffer(mmap.mmap(-1, inside + 2 * page), np.uint8)
    for fence in (0, page + inside):
        assert LIBC.mprotect(c.c_void_p(memory.ctypes.data + fence), page, 0) == 0
    start = page if side == "start" else page + inside - array.nbytes
    placed = np.ndarray(array.shape, array.dtype, memory, start)
    placed[...] = array
    return placed


class GuardedSession(CpuSession):
    """Puts each tensor, and the workspace, against a guard page."""

    def call(self, name, arrays, params, rng, byte_offsets, workspace):
        side = self.backend.side
        placed = [guarded(a, side) if isinstance(a, np.ndarray) else a for a in arrays]
        if workspace is not None:
            aligned = -(-workspace.size // 64) * 64
            workspace = guarded(np.resize(workspace, aligned), side)
        super().call(name, placed, params, rng, byte_offsets, workspace)
        for array, result in zip(arrays, placed, strict=True):
            if isinstance(array, np.ndarray):
                array[...] = result


@pytest.mark.parametrize("side", ["start", "end"])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_guard_pages(cpu, dtype, side):
    calls = itertools.chain(*(every_call(n, dtype) for n in (1, 7, 17, 64, 1031)))
    assert_same_results(with_fields(cpu, session_type=GuardedSession, side=side), cpu, calls)


@pytest.mark.parametrize("side", ["start", "end"])
@pytest.mark.parametrize("index", ["int8", "uint8", "float16", "int64"])
def test_guard_pages_around_narrow_elements(cpu, index, side):
    calls = [
        ("take", [np.ones(shape, np.uint8), np.resize(np.array([2, 0], index), count)], {})
        for n in (1, 3, 8, 17, 64, 1000, 4099)
        for shape, count in [((3,), n), ((3, n), 2)]
    ]
    assert_same_results(with_fields(cpu, session_type=GuardedSession, side=side), cpu, calls)


def test_the_second_run_of_a_binding(backend, shared_library):
    class BoundSession(backend.session_type):
        def invoke(self, name, tensors, params, rng):
            call = backend.operators[name].bind(self.context, tensors, params, rng)
            op, context, *arguments, _ = call.args
            binding = (c.c_uint64 * abi.BINDING_WORDS)()
            return (
                shared_library.opkiln_bind(c.c_void_p(op), context, *arguments, binding)
                or shared_library.opkiln_run_binding(binding, context, c.byref(abi.Rng(seed=9)))
                or shared_library.opkiln_run_binding(binding, context, rng)
            )

    bound = with_fields(backend, session_type=BoundSession)
    assert_same_results(bound, backend, every_call(1031, "float32"))


def call_while_flushing(call):
    """With flush-to-zero and denormals-are-zero, which must still be set afterwards."""
    mxcsr, flushes = 7, 0x8040
    usual, flushing = (c.c_uint32 * 8)(), (c.c_uint32 * 8)()
    for environment in (usual, flushing):
        LIBM.fegetenv(environment)
    flushing[mxcsr] |= flushes
    LIBM.fesetenv(flushing)
    try:
        status, product = call(), np.float64(2**-1000) * 2**-60
    finally:
        LIBM.fesetenv(usual)
    assert product == 0
    return status


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_flush_to_zero(backend, dtype):
    tiny = float(np.finfo(dtype).smallest_subnormal) * 1000
    # Enough for several threads.
    n = 2000 if backend.driver else 100_000
    subnormals = np.full(n, tiny, dtype)
    calls = [
        ("random_uniform", [], {"high": tiny, "shape": (n,), "dtype": dtype}),
        ("random_normal", [], {"scale": tiny, "shape": (n,), "dtype": dtype}),
        ("random_gamma", [], {"alpha": 1e-3, "shape": (n // 4,), "dtype": dtype}),
        ("take_backward", [subnormals, np.arange(n) % 999], {"shape": (999,)}),
        ("choice", [subnormals, subnormals], {"size": (5,)}),
    ]
    for name, inputs, params in calls:
        sizes = abs(backend(name, *inputs, **params))
        assert ((sizes > 0) & (sizes < np.finfo(dtype).smallest_normal)).any(), name

    class FlushingSession(backend.session_type):
        def invoke(self, name, *arguments):
            return call_while_flushing(backend.operators[name].bind(self.context, *arguments))

    assert_same_results(with_fields(backend, session_type=FlushingSession), backend, calls)
