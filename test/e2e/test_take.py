"""take against NumPy and Python's integers, and its errors."""

import mmap

import numpy as np
import pytest
from cases import random_bits
from harness import abi
from harness.backends import allocate
from harness.dtypes import FLOATS, INTEGERS, NAMES, assert_same_bits, bits_of, cast, widen
from harness.library import CallError

MODES = ["raise", "wrap", "clip"]
modes = pytest.mark.parametrize("mode", MODES)


def error_of(run, *inputs, **arguments):
    with pytest.raises(CallError) as error:
        run("take", *inputs, **arguments)
    assert error.value.status == abi.Status.INDEX
    return str(error.value)


@modes
@pytest.mark.parametrize("dtype", NAMES)
def test_every_axis_and_rank(everywhere, dtype, mode):
    rng = np.random.default_rng(0)
    for shape in [(50,), (9, 70), (3, 1, 5), (2, 3, 4, 3)]:
        a = random_bits(shape, dtype)
        for axis in range(len(shape)):
            reach = shape[axis] * (1 if mode == "raise" else 4)
            for picks in [(), (0,), (67,), (2, 3)]:
                indices = np.asarray(rng.integers(-reach, reach, picks))
                given = axis - len(shape) if picks else axis
                out = everywhere("take", a, indices, axis=given, mode=mode)
                assert out.dtype == a.dtype
                # Even a NaN keeps its bits.
                expected = np.asarray(bits_of(a).take(indices, axis, mode=mode))
                assert_same_bits(bits_of(out), expected, f"{shape}, axis {axis}, {picks}")


@pytest.mark.parametrize(
    "shape", [(300, 1), (300, 3), (300, 64), (300, 100), (5, 5000), (3, 70_000)]
)
def test_many_rows_and_columns(everywhere, shape):
    a = random_bits(shape, "int32")
    for axis in (0, 1):
        indices = np.random.default_rng(axis).integers(shape[axis], size=200_000 // shape[1 - axis])
        assert_same_bits(everywhere("take", a, indices, axis=axis), a.take(indices, axis))


@pytest.mark.parametrize(
    ("outer", "n", "picks", "inner"),
    [(9, 300, 8200, 1), (40, 9000, 70, 1), (5, 200, 1200, 7), (7000, 3, 2, 3), (1, 50, 300, 40)],
)
@pytest.mark.parametrize("order", ["C", "F"])
def test_rows_that_share_their_picks(cpu, outer, n, picks, inner, order):
    """The picks cross the ends of chunks and tiles, and lie both close and far apart."""
    a = random_bits((outer, n, inner), "int32")
    indices = np.random.default_rng(0).integers(-n, n, size=picks)
    out = np.zeros((outer, picks, inner), np.int32, order)
    assert_same_bits(cpu("take", a, indices, axis=1, out=out), a.take(indices, 1))
    indices[picks // 2 :] = n
    message = error_of(cpu, a, indices, axis=1, context={"num_threads": 2})
    assert message.startswith(f"take: indices[{picks // 2}] is {n}, ")


@pytest.mark.parametrize("dtype", ["uint8", "float16", "int32", "int64"])
@pytest.mark.parametrize("padding", [0, 3])
@pytest.mark.parametrize(("outer", "n"), [(1, 5), (3, 40), (2, 900), (1, 9000)])
def test_rows_of_every_size(cpu, dtype, padding, outer, n):
    """Each size has its own loop, which writes nothing beside a row."""
    indices = np.random.default_rng(0).integers(n, size=71)
    table = bits_of(random_bits((outer, n, 200), dtype))
    for width in [*range(1, 36), 63, 64, 65, 127, 128, 129, 192, 200]:
        memory = np.zeros((outer, indices.size + 1, width + padding), table.dtype)
        expected = memory.copy()
        expected[:, :-1, :width] = table[:, indices, :width]
        a, out = table[..., :width].view(dtype), memory[:, :-1, :width].view(dtype)
        cpu("take", a, indices, axis=1, out=out)
        assert_same_bits(memory, expected, f"width {width}")


@pytest.mark.parametrize(("width", "misalignment"), [(4, 0), (44, 16), (44, 4), (45, 0)])
def test_a_large_output(cpu, width, misalignment):
    """Where its rows are aligned, they bypass the caches."""
    a = random_bits((2, 100, width), "int32")
    indices = np.random.default_rng(0).integers(100, size=2**22 // width + 1)
    out = allocate((2, indices.size, width), "int32", misalignment)
    cpu("take", a, indices, axis=1, out=out, context={"num_threads": 2})
    assert np.array_equal(out, a.take(indices, 1))


@modes
@pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
def test_every_index_dtype(everywhere, dtype, mode):
    """Indices from all bit patterns, so most floats are huge or fractions."""
    n = 101
    edges = [-n - 1, -n - 0.5, -n, -1.5, -0.5, 0, 0.9, n - 0.5, n, -(2.0**63), 2.0**63, 2.0**64]
    if dtype in FLOATS:
        indices = np.concatenate([random_bits((999,), dtype), cast(edges, dtype)])
        indices = indices[np.isfinite(widen(indices))]
        whole = [int(value) for value in widen(indices).tolist()]
    else:
        limits = np.iinfo(dtype)
        edges = np.array([*edges[:9], limits.min, limits.max], object).astype(np.int64)
        indices = np.concatenate([random_bits((999,), dtype), edges.astype(dtype)])
        whole = indices.tolist()
    if mode == "raise":
        indices = indices[[-n <= index < n for index in whole]]
        whole = [index for index in whole if -n <= index < n]
    expected = [min(max(index, 0), n - 1) if mode == "clip" else index % n for index in whole]
    assert everywhere("take", np.arange(n), indices, mode=mode).tolist() == expected


def test_offsets_beyond_32_bits(cpu):
    """The table is address space alone: only the rows written here get memory."""
    rows, width = 4_400_000, 1000
    memory = mmap.mmap(-1, rows * width, mmap.MAP_PRIVATE)
    table = np.frombuffer(memory, np.uint8).reshape(rows, width)
    indices = np.array([rows - 1, 2_400_000, 0], np.int32)
    table[indices] = random_bits((3, width), "uint8")
    assert_same_bits(cpu("take", table, indices), table[indices])
    flat = indices.astype(np.int64) * width + 7
    assert_same_bits(cpu("take", table.ravel(), flat), table[indices, 7])


@pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
def test_message(everywhere, dtype):
    indices = cast([[0, 1], [9, 3], [11, 12]], dtype)
    assert error_of(everywhere, np.zeros((10, 4)), indices) == (
        "take: indices[2, 0] is 11, but axis 0 of 'a' has size 10 [index_in_range]"
    )


@pytest.mark.parametrize("index", [5, -6, 2**32, 2**63 - 1, -(2**63)])
def test_message_names_the_axis(everywhere, index):
    assert error_of(everywhere, np.zeros((2, 5, 3)), np.array([-5, 4, index]), axis=-2) == (
        f"take: indices[2] is {index}, but axis 1 of 'a' has size 5 [index_in_range]"
    )


@modes
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("index", [np.nan, np.inf, -np.inf])
def test_index_must_be_finite(everywhere, index, dtype, mode):
    message = error_of(everywhere, np.zeros(4), cast([1, index], dtype), mode=mode)
    assert message.lower() == (
        f"take: indices[1] is {index}, but an index must be finite [index_is_finite]"
    )


@modes
@pytest.mark.parametrize("shape", [(0,), (0, 0), (0, 5)])
@pytest.mark.parametrize("index", [1, 1e300])
def test_empty_axis_has_no_index(everywhere, index, shape, mode):
    message = error_of(everywhere, np.zeros(shape), np.array([index]), mode=mode)
    assert message.endswith(", but axis 0 of 'a' has size 0 [index_in_range]")


@modes
def test_no_indices_into_an_empty_axis(everywhere, mode):
    assert everywhere("take", np.zeros((0, 5)), np.zeros(0, int), mode=mode).shape == (0, 5)


@pytest.mark.parametrize(("shape", "axis"), [((3, 0), 0), ((0, 3), 1)])
def test_empty_output_still_checks(everywhere, shape, axis):
    assert everywhere("take", np.zeros(shape), np.array([0, 2]), axis=axis).size == 0
    assert error_of(everywhere, np.zeros(shape), np.array([0, 3, 4]), axis=axis) == (
        f"take: indices[1] is 3, but axis {axis} of 'a' has size 3 [index_in_range]"
    )


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize(("shape", "axis"), [((10,), 0), ((10, 5), 0), ((3, 10), 1)])
def test_lowest_position_wins(everywhere, shape, axis, threads):
    indices = np.zeros(100_000, np.int32)
    indices[49_999::7] = 10 + np.arange(len(indices[49_999::7]))
    context = {"num_threads": threads}
    message = error_of(everywhere, np.zeros(shape, np.float32), indices, axis=axis, context=context)
    assert message.startswith("take: indices[49999] is 10, ")


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
@pytest.mark.parametrize("step", [1, -2])
def test_single_elements_far_apart(everywhere, dtype, step):
    """Their gather runs ahead of its loads, in chunks of which the last is short."""
    table = random_bits((600_000,), dtype)[::step]
    indices = np.random.default_rng(0).integers(-table.size, table.size, size=1200)
    assert_same_bits(everywhere("take", table, indices), table[indices])
