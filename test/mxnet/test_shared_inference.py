"""From any part of a call's types, we infer all that MXNet does."""

import contextlib
import itertools

import mxnet as mx
import numpy as np
import pytest
from harness.library import CallError, Type

F32, F64, I32 = "float32", "float64", "int32"
CALLS = [
    ("take", {"axis": 1}, [Type("float16", (4, 5, 6)), Type(I32, (2, 3))]),
    ("take", {"axis": -3}, [Type(F64, (4, 5, 6)), Type(F32, (2,))]),
    ("pick", {"axis": 1}, [Type(F64, (4, 5, 6)), Type(F32, (4, 6))]),
    ("pick", {"keepdims": True}, [Type(F32, (4, 5)), Type(I32, (4,))]),
    ("gather_nd", {}, [Type(F64, (4, 5, 6)), Type(I32, (2, 7))]),
    ("scatter_nd", {"shape": (4, 5, 6)}, [Type(F64, (7, 6)), Type(I32, (2, 7))]),
    ("one_hot", {"depth": 5}, [Type(I32, (2, 3))]),
    ("shuffle", {}, [Type(F64, (2, 3))]),
    ("random_normal", {"shape": (2, 3)}, []),
    ("random_randint", {"low": 0, "high": 2, "shape": (2, 3)}, []),
    ("sample_normal", {"shape": (4, 5)}, [Type(F64, (2, 3))] * 2),
    ("sample_gamma", {"dtype": "float16"}, [Type(I32, (2, 3))] * 2),
    ("sample_poisson", {"shape": (4,)}, [Type(F64, (2, 3))]),
]


def their_symbol(name, params, count):
    return getattr(mx.sym, name)(*(mx.sym.var(f"x{n}") for n in range(count)), **params)


def partly_known(shape):
    """Unknown, and then with each set of sizes hidden."""
    return [None, *itertools.product(*((size, None) for size in shape))]


@pytest.mark.parametrize(("name", "params", "inputs"), CALLS)
def test_shapes(ours, name, params, inputs):
    symbol, compared = their_symbol(name, params, len(inputs)), 0
    infer = ours.operators[name].infer
    truth = [each.shape for each in infer(inputs, params)[1]]
    for shapes in itertools.product(*(partly_known(each.shape) for each in inputs)):
        # MXNet writes 0 for an unknown size, and () for an unknown rank.
        given = {f"x{n}": tuple(s or 0 for s in shape) for n, shape in enumerate(shapes) if shape}
        try:
            arguments, results, _ = symbol.infer_shape_partial(**given)
        except mx.MXNetError:
            continue
        found = infer([Type(None, shape) for shape in shapes], params)[1]
        if name == "pick":
            # Our index broadcasts, so `data` does not give its shape.
            found[1] = inputs[1]
        for own, their, true in zip(found, arguments + results, truth, strict=True):
            for axis, size in enumerate(their or ()):
                # From hidden sizes, MXNet can infer wrong ones.
                if size and (size == true[axis] or list(shapes) == truth[: len(shapes)]):
                    assert own.shape and own.shape[axis] == size, (shapes, own, their)
                    compared += 1
    assert compared


@pytest.mark.parametrize(("name", "params", "inputs"), CALLS)
def test_dtypes(ours, name, params, inputs):
    symbol, compared = their_symbol(name, params, len(inputs)), 0
    for dtypes in itertools.product(*((each.dtype, None) for each in inputs)):
        found = ours.operators[name].infer([Type(dtype) for dtype in dtypes], params)[1]
        with contextlib.suppress(mx.MXNetError):
            given = {f"x{n}": dtype for n, dtype in enumerate(dtypes) if dtype}
            arguments, results, _ = symbol.infer_type_partial(**given)
            for own, their in zip(found, arguments + results, strict=True):
                if their is not None:
                    assert own.dtype == np.dtype(their).name, (dtypes, own, their)
                    compared += 1
    assert compared


@pytest.mark.parametrize(
    ("name", "params", "shapes"),
    [
        ("take", {"axis": 2}, [(4, 5), (3,)]),
        ("pick", {}, [(4, 5), (3,)]),
        ("gather_nd", {}, [(4, 5), (3, 7)]),
        ("scatter_nd", {"shape": (4, 5)}, [(7, 6), (1, 7)]),
    ],
)
def test_conflicts(ours, name, params, shapes):
    with pytest.raises(mx.MXNetError):
        their_symbol(name, params, len(shapes)).infer_shape(*shapes)
    with pytest.raises(CallError, match="conflict"):
        ours.operators[name].infer([Type(None, shape) for shape in shapes], params)
