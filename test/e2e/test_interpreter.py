"""The reference interpreter against the back ends, through the opkiln command."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import ulp
from cases import SAMPLERS, random_bits
from harness.backends import missing_features
from harness.dtypes import assert_same_bits
from harness.library import CallError

HERE = Path(__file__).resolve().parent
LIBRARY = HERE.parents[1] / "specs"
SPECS = {path.stem: path for d in (LIBRARY, HERE / "specs") for path in sorted(d.glob("*.json"))}
SPECS.pop("schema", None)


@pytest.fixture
def interpret(opkiln, tmp_path):
    def run(name, tensors, seed=0, **params):
        for tensor, array in tensors.items():
            np.save(tmp_path / tensor, array)
            params[tensor] = tmp_path / f"{tensor}.npy"
        arguments = [f"{key}={value}" for key, value in params.items()]
        out = tmp_path / "result.npy"
        opkiln("run", SPECS[name], *arguments, "--seed", seed, "--device", "interpreter", "-o", out)
        return np.load(out)

    return run


# A .npy file cannot hold bfloat16; `opkiln test` covers it.
@pytest.mark.parametrize("case", [case for case in SAMPLERS if "bfloat16" not in case])
def test_samplers(everywhere, interpret, case):
    name, params = SAMPLERS[case]
    params = {**params, "shape": [3, 6667], "seed": 2**63 + 11}
    assert_same_bits(interpret(name, {}, **params), everywhere(name, **params))


@pytest.mark.parametrize("function", ulp.FUNCTIONS)
def test_math(everywhere, interpret, function):
    for x in (ulp.float32_inputs(400_009), ulp.float64_inputs(10_000)):
        expected = everywhere("elementary", x, function=function)
        assert_same_bits(interpret("elementary", {"x": x}, function=function), expected)


@pytest.mark.parametrize("mode", ["wrap", "clip"])
@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "float16", "float64"])
def test_take(everywhere, interpret, dtype, mode):
    a, indices = np.asfortranarray(random_bits((2, 3, 11, 4), "int32")), random_bits((50,), dtype)
    indices = indices[np.isfinite(indices)]
    expected = everywhere("take", a, indices, axis=2, mode=mode)
    assert_same_bits(interpret("take", {"a": a, "indices": indices}, axis=2, mode=mode), expected)


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_cumsum(interpret, dtype):
    a = random_bits((2, 3000, 3), dtype)
    assert_same_bits(interpret("cumsum", {"a": a}, axis=1), a.cumsum(1, dtype))


@pytest.mark.parametrize(
    ("name", "tensors", "params"),
    [
        ("take", {"a": np.zeros((10, 2)), "indices": np.array([[1, 2], [11, 12]])}, {}),
        ("take", {"a": np.zeros((10, 0)), "indices": np.array([1, -11, 12])}, {}),
        ("take", {"a": np.zeros(10), "indices": np.array([1, np.nan])}, {"mode": "clip"}),
        ("random_gamma", {}, {"alpha": -1, "beta": -2}),
    ],
)
def test_errors(everywhere, interpret, name, tensors, params):
    with pytest.raises(CallError) as compiled:
        everywhere(name, *tensors.values(), **params)
    with pytest.raises(subprocess.SubprocessError) as interpreted:
        interpret(name, tensors, **params)
    assert str(compiled.value) in str(interpreted.value)


@pytest.mark.parametrize("name", [name for name in SPECS if SPECS[name].parent != LIBRARY])
def test_examples_and_generated_inputs(opkiln, name):
    """test/Tools/library.test does this for the library, on every back end."""
    targets = "x86-64,cuda-sim" if missing_features("x86-64-v3") else "x86-64-v3,cuda-sim"
    assert f"{name}: passed" in opkiln("test", SPECS[name], "--target", targets, "--cases", 40)


def test_operator_reference_is_current(opkiln, tmp_path):
    """To refresh it: opkiln compile NAME... --emit docs -o docs/operators.md, names sorted."""
    names = [line.split()[0] for line in opkiln("list").splitlines()]
    opkiln("compile", *names, "--emit", "docs", "-o", tmp_path / "page")
    assert (tmp_path / "page").read_text() == (LIBRARY.parent / "docs/operators.md").read_text()
