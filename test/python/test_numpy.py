"""NumPy arrays in and out, against NumPy's own functions."""

import ml_dtypes
import numpy as np
import opkiln as ok
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_array_equal

INTEGERS = [np.int8, np.uint8, np.int32, np.int64]
FLOATS = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64]


@st.composite
def laid_out(draw, values):
    """The same values in a view whose axes are permuted, stepped and reversed."""
    order = draw(st.permutations(range(values.ndim)))
    steps = [draw(st.sampled_from([1, 1, 2, -1, -3])) for _ in order]
    shape = [values.shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    stepped = np.zeros(shape, values.dtype)[(*(slice(None, None, step) for step in steps), ...)]
    view = stepped.transpose(np.argsort(order))
    view[...] = values
    return view


def random_values(data, shape, low, high, dtypes):
    generator = np.random.default_rng(data.draw(st.integers(0, 1000)))
    dtype = data.draw(st.sampled_from(dtypes))
    values = generator.integers(0 if dtype is np.uint8 else low, high, shape).astype(dtype)
    return data.draw(laid_out(np.asarray(values)))


def call_with_or_without_out(data, function, expected):
    out = data.draw(st.none() | laid_out(np.zeros_like(expected)))
    result = function(out)
    assert type(result) is np.ndarray and (out is None or result is out)
    assert_array_equal(result, expected, strict=True)


@given(st.data())
def test_take(data):
    shape = data.draw(hnp.array_shapes(min_dims=1, max_dims=4, min_side=0, max_side=5).filter(any))
    axes = [axis for axis in range(-len(shape), len(shape)) if shape[axis]]
    axis = data.draw(st.sampled_from(axes))
    mode = data.draw(st.sampled_from(["raise", "wrap", "clip"]))
    reach = shape[axis] if mode == "raise" else 20
    picks = data.draw(hnp.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=4))
    a = random_values(data, shape, -100, 100, [np.bool_, *INTEGERS, *FLOATS])
    indices = random_values(data, picks, -reach, reach, INTEGERS + FLOATS)

    expected = np.asarray(np.take(a, indices.astype(np.int64), axis, mode=mode))
    call_with_or_without_out(
        data, lambda out: ok.ops.take(a, indices, axis, mode, out=out), expected
    )


@given(st.data())
def test_cumsum(data):
    shape = data.draw(hnp.array_shapes(min_dims=1, max_dims=4, min_side=0, max_side=6))
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    a = random_values(data, shape, -(2**31), 2**31, [np.int32, np.int64])
    expected = np.cumsum(a, axis, a.dtype)
    call_with_or_without_out(data, lambda out: ok.ops.cumsum(a, axis=axis, out=out), expected)


@given(st.data())
def test_samples_do_not_depend_on_the_layout(data):
    shape = data.draw(hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=6))
    dtype = data.draw(st.sampled_from(FLOATS))
    flat = ok.ops.random_normal(shape=np.prod(shape, dtype=int), dtype=dtype, rng=ok.Rng(1))

    def draw(out):
        return ok.ops.random_normal(shape=shape, dtype=dtype, rng=ok.Rng(1), out=out)

    call_with_or_without_out(data, draw, flat.reshape(shape))


def test_the_workspace_grows():
    for size in (10, 100_000, 50, 3_000_000):
        ids = np.arange(size) % 7
        assert_array_equal(ok.ops.take_backward(np.ones(size), ids, (7,)), np.bincount(ids))


def test_out_gives_the_shape_and_dtype():
    out = np.zeros((2, 3))
    assert ok.ops.random_uniform(5, 6, out=out) is out
    assert ((out >= 5) & (out < 6)).all()


def test_a_result_is_an_ordinary_array():
    result = ok.ops.random_normal(shape=3)
    assert result.dtype == np.float32
    assert result.flags.owndata and result.flags.writeable and result.flags.c_contiguous


def test_inputs_are_not_copied():
    # A copy would take 8 TiB.
    huge = np.broadcast_to(np.float64(7), (2**40,))
    assert_array_equal(ok.ops.take(huge, [2**40 - 1]), [7])


def test_inputs_that_dlpack_cannot_describe():
    records = np.array([(1, 10), (2, 20), (3, 30)], dtype="i1,i4")
    swapped = np.array([2, 0], ">i4")
    assert_array_equal(ok.ops.take(records["f1"], swapped), np.int32([30, 10]), strict=True)
    for out in (records["f1"][:2], swapped):
        with pytest.raises(ValueError, match="'out' must have the native byte order"):
            ok.ops.random_randint(0, 5, out=out)


def test_misaligned_arrays():
    misaligned = np.zeros(8 * 100 + 1, np.uint8)[1:].view(np.float64)
    ok.ops.random_normal(out=misaligned, rng=ok.Rng(1))
    assert_array_equal(misaligned, ok.ops.random_normal(0, 1, 100, float, rng=ok.Rng(1)))


def test_subclasses(tmp_path):
    mapped = np.memmap(tmp_path / "file", np.int32, "w+", shape=3)
    assert ok.ops.cumsum([1, 2, 3], out=mapped) is mapped
    assert_array_equal(mapped, [1, 3, 6])
    with pytest.raises(TypeError, match="masked array would lose its mask"):
        ok.ops.cumsum(np.ma.array([1, 2], mask=[True, False]))


def test_unsafe_outputs_are_refused_before_any_write():
    x = np.arange(8)
    frozen = np.zeros(8, int)
    frozen.flags.writeable = False
    repeating = np.lib.stride_tricks.as_strided(np.zeros(1, int), (8,), (0,))
    for out, text in [
        (frozen, "is read-only"),
        (x[::-1], "overlaps 'a'"),
        (repeating, "overlaps itself"),
    ]:
        before = out.copy()
        with pytest.raises(ValueError, match=f"cumsum: 'out' {text}"):
            ok.ops.cumsum(x, out=out)
        assert_array_equal(out, before)


def test_interleaved_views_are_safe():
    x = np.arange(8)
    ok.ops.cumsum(x[::2], out=x[1::2])
    assert_array_equal(x, [0, 0, 2, 2, 4, 6, 6, 12])
