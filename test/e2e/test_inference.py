"""Generated inference, and the same rules as the check of a call."""

import ctypes as c

import numpy as np
import pytest
from harness import abi
from harness.backends import FILLER, allocate, owner_of
from harness.library import CallError, Type

OK, INCOMPLETE = abi.Status.OK, abi.Status.INCOMPLETE


def take_types(a, indices, out):
    return [Type("float32", a), Type("int64", indices), Type("float32", out)]


@pytest.mark.parametrize(
    ("axis", "known", "status", "refined"),
    [
        (1, [(4, 5, 6), (2, 3), None], OK, [(4, 5, 6), (2, 3), (4, 2, 3, 6)]),
        (-2, [(4, 5, 6), (2, 3), None], OK, [(4, 5, 6), (2, 3), (4, 2, 3, 6)]),
        (0, [(4, 5), (), None], OK, [(4, 5), (), (5,)]),
        (0, [(4, 5), (0,), None], OK, [(4, 5), (0,), (0, 5)]),
        (0, [(4, 5), (None, 3), None], INCOMPLETE, [(4, 5), (None, 3), (None, 3, 5)]),
        (0, [(4, None), (3,), (3, 7)], OK, [(4, 7), (3,), (3, 7)]),
        (0, [(4, 5), None, (2, 3, 5)], OK, [(4, 5), (2, 3), (2, 3, 5)]),
        (0, [None, (3,), None], INCOMPLETE, [None, (3,), None]),
    ],
)
def test_take_shapes(operators, axis, known, status, refined):
    result = operators["take"].infer(take_types(*known), {"axis": axis})
    assert result == (status, take_types(*refined))


@pytest.mark.parametrize(
    ("axis", "known"),
    [
        (2, [(4, 5), (3,), None]),
        (-3, [(4, 5), (3,), None]),
        (0, [(), (3,), None]),
        (0, [(4, 5), (3,), (9, 9)]),
    ],
)
def test_take_conflicts(operators, axis, known):
    with pytest.raises(CallError, match=r"^take: ") as error:
        operators["take"].infer(take_types(*known), {"axis": axis})
    assert error.value.status == abi.Status.SHAPE


def test_take_dtype_flows_backwards(operators):
    _, (a, indices, _) = operators["take"].infer([Type(), Type(), Type("float16")], {})
    assert (a.dtype, indices.dtype) == ("float16", None)


@pytest.mark.parametrize(
    ("name", "params", "known", "refined"),
    [
        ("random_normal", {}, Type(), Type("float32", ())),
        ("random_normal", {}, Type("float64", (2, 3)), Type("float64", (2, 3))),
        ("random_gamma", {"shape": (2, 0), "dtype": "float16"}, Type(), Type("float16", (2, 0))),
        ("random_uniform", {"shape": (2, 3)}, Type(None, (None, 3)), Type("float32", (2, 3))),
        ("random_randint", {"low": 0, "high": 2}, Type(), Type("int32", ())),
    ],
)
def test_sampler_defaults_apply_last(operators, name, params, known, refined):
    assert operators[name].infer([known], params) == (OK, [refined])


A, INDICES = np.zeros((4, 5), np.float32), np.zeros(3, np.int32)
BAD_CALLS = [
    ("take", [A, INDICES], Type("float32", (3, 6)), {}, "SHAPE", r"'out'.*\b6\b"),
    ("take", [A, INDICES], Type("float32", (3, 5)), {"axis": 2}, "SHAPE", r"axis is 2\b"),
    ("take", [A, INDICES], Type("float64", (3, 5)), {}, "DTYPE", "'out'.*float64"),
    ("take", [A, INDICES > 0], Type("float32", (3, 5)), {}, "DTYPE", "'indices'.*bool"),
    ("cumsum", [A], Type("float32", (4, 5)), {}, "DTYPE", "'a'.*float32"),
    ("random_normal", [], Type("int32", (2,)), {}, "DTYPE", "'out'.*int32"),
    ("random_normal", [], Type("float32", (2,)), {"dtype": "float64"}, "DTYPE", "float64"),
    ("random_normal", [], Type("float32", (2,)), {"shape": (2, 1)}, "SHAPE", "shape"),
    ("random_normal", [], Type("float32", (2,)), {"shape": (-2,)}, "SHAPE", "shape.*-2"),
    ("random_normal", [], Type("float32", (2,)), {"scale": -1}, "VALUE", "scale is -1"),
]


@pytest.mark.parametrize(("name", "inputs", "out", "params", "status", "message"), BAD_CALLS)
def test_bad_call_changes_nothing(backend, name, inputs, out, params, status, message):
    out, rng = allocate(out.shape, out.dtype), abi.Rng(1, 2)
    with backend.session() as session:
        with pytest.raises(CallError, match=f"^{name}: .*{message}") as error:
            session.call(name, [*inputs, out], params, c.byref(rng))
        session.fetch(out)
    assert error.value.status == abi.Status[status]
    assert (owner_of(out) == FILLER).all()
    assert (rng.seed, rng.offset) == (1, 2)


PAIRED = ["sample_uniform", "sample_normal", "sample_gamma", "sample_randint"]


def infer_shapes(operator, shapes, params):
    status, types = operator.infer([Type(None, s) for s in shapes], params, abi.INFER_SHAPES)
    assert all(t.dtype is None for t in types)
    return status, [t.shape for t in types]


@pytest.mark.parametrize("name", PAIRED)
@pytest.mark.parametrize(
    ("shape", "known", "status", "inputs", "out"),
    [
        ((4, 5), [(2, 3), (2, 3), None], OK, (2, 3), (2, 3, 4, 5)),
        ((4,), [(2, None), (None, 3), None], OK, (2, 3), (2, 3, 4)),
        ((4,), [None, None, (2, 3, 4)], OK, (2, 3), (2, 3, 4)),
        ((4,), [(2, None), None, None], INCOMPLETE, (2, None), (2, None, 4)),
        ((4,), [None, None, (4,)], OK, (), (4,)),
        ((2,), [(0, 3), None, None], OK, (0, 3), (0, 3, 2)),
    ],
)
def test_sample_shapes(operators, name, shape, known, status, inputs, out):
    result = infer_shapes(operators[name], known, {"shape": shape})
    assert result == (status, [inputs, inputs, out])


@pytest.mark.parametrize("name", PAIRED)
@pytest.mark.parametrize(
    ("params", "known"),
    [
        ({}, [(2, 3), (2, 4), None]),
        ({}, [(2, 3), (1, 3), None]),
        ({"shape": (-1,)}, [None, None, None]),
        ({"shape": (4,)}, [(2,), None, (2, 5)]),
        ({"shape": (4,)}, [(2,), None, (3, 4)]),
    ],
)
def test_sample_shape_conflicts(operators, name, params, known):
    with pytest.raises(CallError, match=f"^{name}: conflict: ") as error:
        infer_shapes(operators[name], known, params)
    assert error.value.status == abi.Status.SHAPE


@pytest.mark.parametrize(
    ("params", "known", "status", "refined"),
    [
        ({}, ["float64", None, None], OK, ["float64", "float64", "float32"]),
        ({"dtype": "float16"}, [None, None, None], INCOMPLETE, [None, None, "float16"]),
        ({}, ["int32", "int32", "float64"], OK, ["int32", "int32", "float64"]),
    ],
)
def test_sample_dtypes(operators, params, known, status, refined):
    flags = abi.INFER_ALL & ~abi.INFER_SHAPES
    result = operators["sample_normal"].infer([Type(dtype) for dtype in known], params, flags)
    assert result == (status, [Type(dtype) for dtype in refined])


@pytest.mark.parametrize(
    ("name", "params", "known", "message"),
    [
        ("sample_normal", {}, ["float32", "float64"], "'sigma' is float64, but 'mu' is float32"),
        ("sample_normal", {"dtype": "float32"}, ["int32", None, "float64"], "'out'.*'dtype'"),
        ("sample_normal", {}, ["int32", None, "int32"], "'out' is int32"),
        ("random_normal_like", {}, ["int32"], "'data' is int32"),
    ],
)
def test_form_dtype_conflicts(operators, name, params, known, message):
    with pytest.raises(CallError, match=f"^{name}: conflict: {message}") as error:
        operators[name].infer([Type(dtype) for dtype in known], params)
    assert error.value.status == abi.Status.DTYPE


@pytest.mark.parametrize("law", ["uniform", "normal", "gamma", "exponential"])
def test_like_shapes(operators, law):
    result = infer_shapes(operators[f"random_{law}_like"], [(2, None), (None, 3)], {})
    assert result == (OK, [(2, 3), (2, 3)])
