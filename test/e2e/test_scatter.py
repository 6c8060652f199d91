"""The backward operators and scatter_nd against NumPy."""

import numpy as np
import pytest
from cases import random_bits
from harness import abi
from harness.backends import allocate
from harness.dtypes import FLOATS, assert_same_bits, bits_of, cast, widen
from harness.library import CallError, Type

MODES = ["raise", "wrap", "clip"]


def whole_numbers(shape, dtype="float32"):
    """Their sums are exact in any order."""
    return cast(np.random.default_rng(1).integers(-8, 9, shape), dtype)


def draw_indices(n, shape, mode):
    """Indices as a caller gives them, and the positions that they name."""
    reach = n if mode == "raise" else 3 * n
    indices = np.random.default_rng(n).integers(-reach, reach, shape)
    return indices, indices.clip(0, n - 1) if mode == "clip" else indices % n


def added_at(shape, where, grad):
    sums = np.zeros(shape)
    np.add.at(sums, where, widen(grad))
    return sums


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("picks", [(), (0,), (3, 47)])
def test_take_backward(everywhere, mode, axis, picks):
    shape = (5, 3, 19)
    indices, places = draw_indices(shape[axis], picks, mode)
    grad = np.asfortranarray(whole_numbers(np.zeros(shape).take(places, axis).shape))
    expected = added_at(shape, (slice(None),) * (axis % 3) + (places,), grad).astype(np.float32)
    for given in (indices, indices.astype(np.float32)):
        actual = everywhere("take_backward", grad, given, shape=shape, axis=axis, mode=mode)
        assert_same_bits(actual, expected)


# Both sides of the sort's switch, of the ends of groups, and of the switch to streaming.
@pytest.mark.parametrize("count", [1, 128, 129, 255, 256, 257, 512, 513, 624, 625, 4100])
@pytest.mark.parametrize("spread", ["one row", "skewed", "whole groups", "distinct"])
def test_runs_of_any_length(everywhere, count, spread):
    rng = np.random.default_rng(count)
    indices = {
        "one row": np.full(count, 7),
        "skewed": rng.zipf(1.2, count) % 5000,
        "whole groups": rng.permutation(count) // 256,
        "distinct": rng.permutation(count),
    }[spread]
    grad = whole_numbers((count, 3), "float64")
    actual = everywhere("take_backward", grad, indices, shape=(5000, 3))
    assert_same_bits(actual, added_at((5000, 3), indices, grad))


@pytest.mark.parametrize("dtype", FLOATS)
def test_sums_are_reproducible_and_close(everywhere, dtype):
    rng = np.random.default_rng(2)
    indices = rng.zipf(1.2, 700) % 40
    grad = cast(rng.random((700, 37)), dtype)
    actual = everywhere("take_backward", grad, indices, shape=(40, 37))
    tolerance = {"float16": 1e-3, "bfloat16": 8e-3, "float32": 1e-6, "float64": 1e-14}[dtype]
    expected = added_at((40, 37), indices, grad)
    np.testing.assert_allclose(widen(actual), expected, rtol=tolerance)


def sums_in_order(before, indices, grad, group=256):
    """The documented order, for slices along axis 1."""

    def serial(first, terms):
        return np.add.accumulate(np.concatenate([first[:, None], terms], 1), 1)[:, -1]

    sums, grad = (each.astype(np.float32) for each in (before, grad))
    for place in np.unique(indices):
        terms = grad[:, indices == place]
        first, *others = np.split(terms, range(group, terms.shape[1] + 1, group), 1)
        zero = np.zeros_like(sums[:, place])
        parts = np.stack([serial(sums[:, place], first), *(serial(zero, x) for x in others)], 1)
        sums[:, place] = serial(parts[:, -1], parts[:, :-1])
    return sums.astype(before.dtype)


@pytest.mark.parametrize(
    ("outer", "inner"), [(1, 1), (1, 37), (5, 1), (3, 2), (9, 5), (2, 9), (1, 1030)]
)
@pytest.mark.parametrize("count", [15, 16, 255, 256, 3000])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_sums_have_the_documented_order(backend, outer, inner, count, dtype):
    """A CPU sorts only where the larger table has a full group, or to add wide slices."""
    rng = np.random.default_rng(4)
    indices = rng.zipf(1.5, count) % 30
    grad = rng.random((outer, count, inner)).astype(dtype)
    for req, n in [("write", 30), ("add", 30), ("add", 30 if inner > 9 else 24001)]:
        out = rng.random((outer, n, inner)).astype(dtype)
        expected = sums_in_order(out * (req == "add"), indices, grad)
        backend("take_backward", grad, indices, axis=1, req=req, out=out)
        assert_same_bits(out, expected)


@pytest.mark.parametrize("n", [8, 20_000])
def test_runs_that_end_beside_a_full_group(backend, n):
    rng = np.random.default_rng(6)
    indices = rng.permutation(np.repeat(np.arange(8), [256, 255, 512, 1, 257, 511, 256, 257]))
    grad, out = rng.random((1, indices.size, 1), np.float32), rng.random((1, n, 1), np.float32)
    expected = sums_in_order(out, indices, grad)
    backend("take_backward", grad, indices, axis=1, req="add", out=out)
    assert_same_bits(out, expected)


@pytest.mark.parametrize(("count", "group"), [(2**20, 256), (2**20 + 1, 512)])
@pytest.mark.parametrize("n", [5, 9_000_000])
def test_groups_grow_with_the_count(fastest, count, group, n):
    rng = np.random.default_rng(7)
    indices, grad = rng.integers(5, size=count), rng.random((1, count, 1), np.float32)
    actual = fastest("take_backward", grad, indices, axis=1, shape=(1, n, 1))
    assert_same_bits(actual, sums_in_order(np.zeros_like(actual), indices, grad, group))


def test_adding_rounds_once_and_leaves_the_other_slices(backend):
    rng = np.random.default_rng(5)
    indices, grad = 2 * (rng.zipf(1.2, 1500) % 200), whole_numbers((1500, 3), "float16")
    out = np.full((400, 3), -0.0, np.float16)
    out[::2] = 2048
    # A signalling NaN would not survive a round trip through float32.
    bits_of(out)[1] = 0x7C01
    expected = out.copy()
    expected[::2] = (2048 + added_at(out.shape, indices, grad))[::2]
    backend("take_backward", grad, indices, req="add", out=out)
    np.testing.assert_array_equal(bits_of(out), bits_of(expected))


def test_threads(fastest):
    rng = np.random.default_rng(3)
    indices, grad = rng.zipf(1.2, 70_000) % 900, rng.random((70_000, 5), np.float32)
    one, four = (
        fastest("take_backward", grad, indices, shape=(900, 5), context={"num_threads": threads})
        for threads in (1, 4)
    )
    assert_same_bits(four, one)
    np.testing.assert_allclose(one, added_at((900, 5), indices, grad), rtol=1e-6)


def test_rows_wider_than_a_tile(everywhere):
    indices, grad = np.array([1, 0, 1]), whole_numbers((3, 2049))
    expected = added_at((2, 2049), indices, grad).astype(np.float32)
    assert_same_bits(everywhere("take_backward", grad, indices, shape=(2, 2049)), expected)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("misalignment", [0, 16, 4])
def test_a_large_output_is_cleared(cpu, dtype, misalignment):
    """Where it is aligned, the zeros bypass the caches."""
    out = allocate((2_800_001, 3), dtype, misalignment)
    cpu("take_backward", np.ones((1, 3), dtype), np.array([-2]), out=out)
    assert np.flatnonzero(bits_of(out)).tolist() == [out.size - 6, out.size - 5, out.size - 4]


def test_half_sums(everywhere):
    grad, indices = np.full(100_000, 0.01, np.float16), np.arange(100_000) % 8
    assert everywhere("take_backward", grad, indices, shape=(8,)).tolist() == [125] * 8


@pytest.mark.parametrize(("mode", "expected"), [("wrap", [4, 8, 3]), ("clip", [3, 0, 12])])
def test_modes(everywhere, mode, expected):
    grad, indices = np.array([1.0, 2, 4, 8]), np.array([-4, -1, 3, 7])
    assert everywhere("take_backward", grad, indices, shape=(3,), mode=mode).tolist() == expected


CALLS = {
    "take_backward": ((4, 6), np.array([2, 0, 2, 4]), (np.array([2, 0, 2, 4]),)),
    "pick_backward": ((5,), np.array([2, 0, 2, 4, 1]), (np.arange(5), np.array([2, 0, 2, 4, 1]))),
    "gather_nd_backward": ((3,), np.array([[1, 1, 4], [2, 2, 0]]), ([1, 1, 4], [2, 2, 0])),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("req", ["write", "add"])
def test_req(backend, name, req):
    shape, indices, where = CALLS[name]
    grad, out = whole_numbers(shape), whole_numbers((6, 5)).T
    expected = added_at(out.shape, where, grad) + (out if req == "add" else 0)
    backend(name, grad, indices, req=req, out=out)
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("req", ["write", "add"])
def test_a_bad_index_leaves_the_output(backend, name, req):
    shape, indices, _ = CALLS[name]
    out = whole_numbers((5, 6))
    bad = np.where(indices == 4, 11, indices)
    with pytest.raises(CallError, match=r"\[(3|0, 2)\] is 11, but axis \d .*has size") as error:
        backend(name, whole_numbers(shape), bad, req=req, out=out)
    assert error.value.status == abi.Status.INDEX
    assert_same_bits(out, whole_numbers((5, 6)))


def test_the_workspace_follows_the_indices(operators, backend):
    def measure(rows):
        types = [Type("float32", (6144, 300)), Type("int64", (6144,)), Type("float32", (rows, 300))]
        with backend.session() as session:
            size = operators["take_backward"].workspace_size
            return size(session.context, types, {"req": "add"}, session.device_type)

    assert measure(10**9) == measure(10) < 6144 * 300 * 4 / 10


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("keepdims", [False, True])
def test_pick_backward(everywhere, mode, axis, keepdims):
    expected = np.zeros((5, 3, 37), np.float16)
    index, places = draw_indices(expected.shape[axis], expected.sum(axis).shape[1:], mode)
    grad = whole_numbers(expected.sum(axis, keepdims=True).shape, "float16")
    places = np.expand_dims(np.broadcast_to(places, grad.squeeze(axis).shape), axis)
    np.put_along_axis(expected, places, grad, axis)
    params = {"shape": expected.shape, "axis": axis, "keepdims": keepdims, "mode": mode}
    actual = everywhere("pick_backward", grad if keepdims else grad.squeeze(axis), index, **params)
    assert_same_bits(actual, expected)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("picks", [(), (0,), (3, 45)])
def test_coordinates(everywhere, mode, count, picks):
    shape = (5, 3, 19)
    indices, places = zip(*(draw_indices(n, picks, mode) for n in shape[:count]), strict=True)
    indices, grad = np.stack(indices), whole_numbers(picks + shape[count:])
    actual = everywhere("gather_nd_backward", grad, indices, shape=shape, mode=mode)
    assert_same_bits(actual, added_at(shape, places, grad).astype(np.float32))

    for dtype in ("bool", "float16", "float64"):
        data, expected = random_bits(grad.shape, dtype), np.zeros(shape, dtype)
        for pick in np.ndindex(picks):
            expected[tuple(place[pick] for place in places)] = data[pick]
        assert_same_bits(everywhere("scatter_nd", data, indices, shape=shape, mode=mode), expected)


@pytest.mark.parametrize("name", ["take_backward", "gather_nd_backward", "scatter_nd"])
def test_an_index_into_an_empty_axis(everywhere, name):
    indices = np.array([1] if name == "take_backward" else [[1]])
    with pytest.raises(CallError, match=r"is 1, but axis 0 .*has size 0"):
        everywhere(name, np.zeros((1, 0)), indices, shape=(0, 0), mode="wrap")


def test_shapes(operators):
    def infer(*shapes, **params):
        types = [Type("float32", shape) for shape in shapes]
        return [each.shape for each in operators["take_backward"].infer(types, params)[1]]

    whole = [(4, 2, 3, 6), (2, 3), (4, 5, 6)]
    assert infer(None, (2, 3), None, shape=(4, 5, 6), axis=-2) == whole
    assert infer((4, 2, 3, 6), None, (None, 5, None), axis=1) == whole
    assert infer((4, 2, 3, 6), (2, 3), None, axis=1)[2] == (4, None, 6)
    with pytest.raises(CallError, match=r"axis 1 of 'grad' has size 7, but axis 1 of .*'shape'"):
        infer((2, 7), (2,), None, shape=(4, 5))
    with pytest.raises(CallError, match=r"'shape' has size 4, but axis 0 of 'out' has size 3"):
        infer(None, None, (3, 5), shape=(4, 5))
