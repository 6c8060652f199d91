"""Inference without arrays, and the forms of a distribution."""

import numpy as np
import opkiln as ok
import pytest
from opkiln import Type

KNOWN = {"mu": Type(np.int32, (2, None)), "out": Type(shape=(None, 3, 4)), "shape": 4}


@pytest.mark.parametrize(
    ("options", "sigma", "out"),
    [
        ({}, Type("int32", (2, 3)), Type("float32", (2, 3, 4))),
        ({"defaults": False}, Type("int32", (2, 3)), Type(None, (2, 3, 4))),
        ({"only": "shapes"}, Type(None, (2, 3)), Type(None, (2, 3, 4))),
        ({"only": "dtypes"}, Type("int32"), Type("float32", (None, 3, 4))),
    ],
)
def test_both_directions(options, sigma, out):
    types = ok.infer(ok.ops.sample_normal, KNOWN, **options)
    assert (types["sigma"], types["out"]) == (sigma, out)
    assert types["out"].is_complete == (not options)


@pytest.mark.parametrize(
    ("known", "error", "message"),
    [
        ({"out": Type(shape=(6,)), "depth": 7}, ValueError, "size 6, but depth is 7"),
        ({"out": Type("bool"), "depth": 7}, TypeError, "'out' is bool, but it must be"),
        ({}, TypeError, "shapes depend on 'depth'"),
        ({"dept": 7}, TypeError, "no argument 'dept'"),
        ({"out": (2, 7), "depth": 7}, TypeError, "must be an opkiln.Type"),
        ({"out": Type(shape=(-1, 7)), "depth": 7}, ValueError, r"shape of 'out' is \(-1, 7\)"),
        ({"out": Type(shape=7), "depth": 7}, TypeError, "shape of 'out' is 7"),
        ({"out": Type(shape=(1,) * 17), "depth": 1}, ValueError, "'out' has rank 17"),
    ],
)
def test_errors(known, error, message):
    with pytest.raises(error, match=f"^one_hot: .*{message}"):
        ok.infer(ok.ops.one_hot, known)


def test_forms_agree():
    expected = ok.ops.random_gamma(2.5, 2, shape=(2, 5), rng=ok.Rng(1))
    like = ok.ops.random_gamma_like(np.empty_like(expected), 2.5, 2, rng=ok.Rng(1))
    np.testing.assert_array_equal(like, expected, strict=True)
    rows = ok.ops.sample_gamma([2.5, 2.5], [2, 2], shape=5, rng=ok.Rng(1))
    np.testing.assert_array_equal(rows, expected, strict=True)


def test_compile_takes_a_form_or_a_whole_file(root):
    assert list(vars(ok.compile("sample_normal", targets="x86-64"))) == ["sample_normal"]
    whole = ok.compile(root / "specs/random_normal.json", targets="x86-64")
    assert list(vars(whole)) == ["random_normal", "random_normal_like", "sample_normal"]
