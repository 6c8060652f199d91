"""Optional inputs, counts, and outputs that accumulate or are in place."""

import numpy as np
import pytest
from harness import abi
from harness.dtypes import assert_same_bits
from harness.library import ABSENT, CallError, Count, Type

RNG = np.random.default_rng(0)


def floats(*shape, dtype="float32"):
    return RNG.integers(-40, 40, shape).astype(dtype) / np.array(4, dtype)


@pytest.mark.parametrize("m", [0, 1, 70])
def test_optional_inputs(everywhere, m):
    a, ids = RNG.integers(99, size=(9, 3)), RNG.integers(9, size=m)
    gain, shift = RNG.integers(1, 9, m, np.int32), np.array([5], np.int32)
    assert_same_bits(everywhere("shifted_rows", a, ids, None, None), a[ids])
    assert_same_bits(everywhere("shifted_rows", a, ids, gain, shift), a[ids] * gain[:, None] + 5)


def test_output_on_request(everywhere, backend):
    inputs = (Count(5), np.array([1, 4]), None, None)
    out, negated = everywhere("shifted_rows", *inputs, get_negated=True)
    assert (out.tolist(), negated.tolist()) == ([1, 4], [-1, -4])
    with pytest.raises(CallError, match=r"'negated' is given, but .* only if get_negated is true"):
        backend("shifted_rows", *inputs, out=[out, negated])
    with backend.session() as session, pytest.raises(CallError, match="'negated' is null"):
        session.call("shifted_rows", [*inputs, out, None], {"get_negated": True})


def test_a_count_needs_no_memory(everywhere):
    ids = RNG.integers(-(10**12), 10**12, 70)
    assert_same_bits(everywhere("shifted_rows", Count(10**12), ids, None, None), ids % 10**12)


@pytest.mark.parametrize(
    ("gain", "shift", "message"),
    [
        ([1, 1], None, "'gain' is given without 'shift'; give both or neither"),
        (None, [1, 1], "'shift' is given without 'gain'; give both or neither"),
        ([1, 0], [1, 1], r"gain\[1\] is 0, but the rule is gain > 0"),
        (None, None, r"take: ids\[1\] is 5, but axis 0 of 'a' has size 5 "),
    ],
)
def test_errors_beside_absent_inputs(everywhere, gain, shift, message):
    ids = np.array([0, 1 if gain else 5])
    with pytest.raises(CallError, match=f"^shifted_rows: {message}"):
        everywhere(
            "shifted_rows", Count(5), ids, gain and np.array(gain), shift and np.array(shift)
        )


def test_inference_skips_absent_inputs(operators):
    infer, a, ids = operators["shifted_rows"].infer, Type("int64", (5,)), Type(None, (3,))
    status, types = infer([a, ids, ABSENT, ABSENT], {})
    assert (status, types[2:]) == (abi.Status.OK, [ABSENT, ABSENT, Type("int64", (3,)), ABSENT])
    status, types = infer([a, ids, Type(), Type()], {})
    assert (status, types[2]) == (abi.Status.INCOMPLETE, Type(None, (3,)))
    with pytest.raises(CallError, match="'ids' has rank -2"):
        infer([a, ABSENT, ABSENT, ABSENT], {})


@pytest.mark.parametrize("req", ["write", "add"])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_kernel_accumulates(backend, dtype, req):
    x, ids = floats(6, 37, dtype=dtype), np.array([3, 0, 3, -1, 3, 0])
    out = floats(37, 5, dtype=dtype).T
    out[1] = np.nan
    expected = out.copy() if req == "add" else np.zeros(out.shape, dtype)
    np.add.at(expected, ids, x)
    assert_same_bits(backend("add_rows", x, ids, n=5, req=req, out=out), expected)


@pytest.mark.parametrize("req", ["write", "add"])
def test_bad_index_leaves_the_output(backend, req):
    out = floats(5, 37)
    before = out.copy()
    with pytest.raises(CallError, match=r"ids\[2\] is 5"):
        backend("add_rows", floats(3, 37), np.array([0, 1, 5]), n=5, req=req, out=out)
    assert_same_bits(out, before)


@pytest.mark.parametrize("req", ["write", "add"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_map_in_place(backend, order, req):
    w, slope, total = (np.array(floats(3, 70), order=order) for _ in range(3))
    expected = [w - slope / 2, slope / 2 + (total if req == "add" else 0)]
    backend("descend", w, slope, rate=0.5, req=req, out=[w, total])
    np.testing.assert_array_equal([w, total], expected)


def test_bad_last_element_leaves_every_output(backend):
    w, slope, total = (floats(2, 3000) for _ in range(3))
    slope[-1, -1] = np.inf
    before = np.array([w, total])
    with pytest.raises(CallError, match=r"slope\[1, 2999\] is inf"):
        backend("descend", w, slope, req="add", out=[w, total])
    assert_same_bits(np.array([w, total]), before)


def test_each_deferred_error_leaves_the_outputs(gpu):
    w, slope, total = (floats(40) for _ in range(3))
    slope[-1] = np.inf
    before = np.array([w, total])
    with gpu.session(defer_errors=True) as session:
        for _ in range(2):
            session.call("descend", [w, slope, w, total], {"req": "add"})
        with pytest.raises(CallError, match=r"slope\[39\] is inf"):
            session.wait()
        session.fetch(w)
        session.fetch(total)
    assert_same_bits(np.array([w, total]), before)


def test_only_the_same_view_is_in_place(backend):
    w, slope, total = (floats(4, 4) for _ in range(3))
    for inputs, out, message in [
        ((w, slope), w.T, "'out' overlaps 'w', .*or the same address and strides"),
        ((w[:3], slope[:3]), w[1:], "'out' overlaps 'w'"),
        ((w, slope), slope, "'out' overlaps 'slope', but an output needs its own memory$"),
    ]:
        with pytest.raises(CallError, match=message):
            backend("descend", *inputs, out=[out, total[: len(out)]])
