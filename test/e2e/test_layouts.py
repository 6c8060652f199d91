"""Views give the results of contiguous copies, and nothing outside them is touched."""

import numpy as np
import pytest
from cases import SAMPLERS, TYPICAL_SAMPLERS, random_bits
from harness.backends import FILLER, allocate, owner_of
from harness.dtypes import assert_same_bits, name_of, numpy_dtype
from harness.library import CallError


def padded(shape, dtype):
    whole = allocate([size + 3 for size in shape], dtype)
    return whole[tuple(slice(1, size + 1) for size in shape)]


LAYOUTS = {
    "transposed": lambda shape, dtype: allocate(shape[::-1], dtype).T,
    "reversed": lambda shape, dtype: np.flip(allocate(shape, dtype)),
    "reversed rows": lambda shape, dtype: allocate(shape, dtype)[::-1],
    "column": lambda shape, dtype: allocate((*shape, 3), dtype)[..., 1],
    "padded": padded,
    "one element off": lambda shape, dtype: allocate(shape, dtype, numpy_dtype(dtype).itemsize),
}
layouts = pytest.mark.parametrize("layout", LAYOUTS)


def laid_out(array, layout):
    view = LAYOUTS[layout](array.shape, name_of(array))
    view[...] = array
    return view


def assert_writes_only(out, expected):
    assert_same_bits(out, expected)
    out[...] = allocate((), name_of(out))
    assert (owner_of(out) == FILLER).all()


@layouts
@pytest.mark.parametrize("case", TYPICAL_SAMPLERS)
def test_sampler_output(backend, case, layout):
    name, params = SAMPLERS[case]
    for shape, byte_offsets in [((1024,), True), ((5, 7, 131), False)]:
        out = LAYOUTS[layout](shape, params["dtype"])
        backend(name, out=out, byte_offsets=byte_offsets, **params)
        assert_writes_only(out, backend(name, shape=shape, **params))


@layouts
@pytest.mark.parametrize("dtype", ["uint8", "float16", "int32", "int64"])
def test_take(backend, dtype, layout):
    a = random_bits((3, 4, 5, 37), dtype)
    for axis in range(4):
        indices = np.random.default_rng(axis).integers(-3, 3, (3, 7), np.int32)
        expected = a.take(indices, axis)
        views = laid_out(a, layout), laid_out(indices, layout)
        assert_same_bits(backend("take", *views, axis=axis, byte_offsets=True), expected)
        out = LAYOUTS[layout](expected.shape, dtype)
        backend("take", a, indices, axis=axis, out=out)
        assert_writes_only(out, expected)


@layouts
def test_filled_outputs(backend, layout):
    indices = np.arange(37) % 5
    expected = np.eye(5, dtype=np.float32)[indices]
    out = LAYOUTS[layout](expected.shape, "float32")
    backend("one_hot", indices, depth=5, out=out)
    assert_writes_only(out, expected)
    for shape, axis in [((37, 5), 0), ((37, 5), 1), ((3, 37, 5), 1)]:
        out = LAYOUTS[layout](shape, "float32")
        grad = np.ones(shape, np.float32)
        backend("take_backward", grad, np.arange(shape[axis]), axis=axis, out=out)
        assert_writes_only(out, grad)


@layouts
def test_cumsum(backend, layout):
    a = random_bits((2, 3, 1100), "int32")
    for axis in (1, 2):
        out = LAYOUTS[layout](a.shape, "int32")
        backend("cumsum", laid_out(a, layout), axis=axis, out=out)
        assert_writes_only(out, a.cumsum(axis, np.int32))


@pytest.mark.parametrize("stored", [(1, 1, 1), (4, 1, 33), (1, 5, 1), (4, 5, 1)])
def test_broadcast_inputs(everywhere, stored):
    a = np.broadcast_to(random_bits(stored, "int64"), (4, 5, 33))
    indices = np.broadcast_to(np.array([[3], [-1]]), (2, 19))
    for axis in range(3):
        assert_same_bits(everywhere("take", a, indices, axis=axis), a.take(indices, axis))
        assert_same_bits(everywhere("cumsum", a, axis=axis), a.cumsum(axis))


def test_byte_offset(everywhere):
    a = np.arange(16, dtype=np.int32)[8:]
    assert everywhere("take", a, np.array([0]), byte_offsets=True).tolist() == [8]


def test_cpu_takes_any_address(cpu):
    out = allocate((1000,), "float64", misalignment=3)
    cpu("random_normal", out=out)
    assert_same_bits(out, cpu("random_normal", shape=(1000,), dtype="float64"))
    indices = allocate((1000,), "int32", misalignment=1)
    indices[:] = np.arange(1000)[::-1]
    assert_same_bits(cpu("take", out, indices), out[::-1])


def test_gpu_needs_aligned_elements(gpu):
    out = allocate((1000,), "float64", misalignment=3)
    with pytest.raises(CallError, match=r"'out'.*aligned to its 8-byte elements"):
        gpu("random_normal", out=out)
