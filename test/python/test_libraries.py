"""Compiling, caching and loading libraries, and what Python sees of their operators."""

import ast
import inspect
import json
import pickle
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import opkiln as ok
import pytest
from opkiln import _compiler

FAST = {"targets": "x86-64"}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OPKILN_CACHE_DIR", str(tmp_path / "the cache"))
    return tmp_path / "the cache"


@pytest.fixture
def spec(tmp_path, cache):
    """`answer` returns the constant of a module, which lies in another folder."""
    for folder in ("my spécs", "my modules"):
        (tmp_path / folder).mkdir()
    (tmp_path / "my modules/constants.okl").write_text("const VALUE = 1")
    path = tmp_path / "my spécs/answer.json"
    fields = {"name": "answer", "summary": "A constant.", "imports": ["constants"]}
    fields |= {"outputs": {"out": "int64[]"}, "body": ["out[] = VALUE"]}
    path.write_text(json.dumps(fields))
    return path


def compile_answer(spec, **options):
    return ok.compile(spec, import_dirs=spec.parents[1] / "my modules", **FAST | options)


def test_a_cached_library_needs_no_compiler(spec, cache, monkeypatch):
    first = compile_answer(spec)
    monkeypatch.setattr(subprocess, "run", None)
    assert compile_answer(spec) is first
    moved = shutil.copytree(spec.parent, spec.parents[1] / "moved") / spec.name
    assert compile_answer(moved) is first


def test_every_change_compiles_again(spec, cache, monkeypatch):
    assert compile_answer(spec).answer() == 1
    (spec.parents[1] / "my modules/constants.okl").write_text("const VALUE = 2")
    assert compile_answer(spec).answer() == 2
    spec.with_name("constants.okl").write_text("const VALUE = 3")
    assert compile_answer(spec).answer() == 3
    spec.write_text(spec.read_text().replace("VALUE", "VALUE + 1"))
    assert compile_answer(spec).answer() == 4
    compile_answer(spec, targets=["x86-64", "x86-64-v3"])
    monkeypatch.setattr(_compiler, "_identify_compiler", lambda: "a newer one")
    compile_answer(spec)
    assert len(list(cache.glob("*.so"))) == 6


def test_a_spec_that_changes_meanwhile_is_not_cached(spec, cache, monkeypatch):
    monkeypatch.setattr(_compiler, "find_compiler", lambda: spec.write_text(spec.read_text() + " "))
    with pytest.raises(ok.CompileError, match="changed while it was compiled"):
        compile_answer(spec)
    assert not list(cache.glob("*.so"))


def test_racing_processes_share_one_library(spec, cache):
    program = (
        "import opkiln, sys\n"
        "print(opkiln.compile(sys.argv[1], import_dirs=sys.argv[2], targets='x86-64').answer())"
    )
    command = [sys.executable, "-c", program, spec, spec.parents[1] / "my modules"]
    racers = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(4)]
    assert [racer.communicate()[0] for racer in racers] == [b"1\n"] * 4
    assert sorted(file.suffix for file in cache.iterdir()) == [".lock", ".so"]


def test_compile_errors(spec, cache):
    with pytest.raises(
        ok.CompileError, match=r"answer\.json:1:\d+: error: no file 'constants\.okl'"
    ):
        ok.compile(spec)
    with pytest.raises(ok.CompileError, match="unknown target 'z80'"):
        compile_answer(spec, targets="z80")
    with pytest.raises(FileNotFoundError, match="missing"):
        ok.compile("missing.json")
    assert [file.suffix for file in cache.iterdir()] == [".lock"] * 2


def test_a_library_operator_compiles_by_name():
    assert ok.compile("cumsum", **FAST).cumsum([1, 2]).tolist() == [1, 3]


def test_without_llvm_operators_run_and_compiling_names_the_package(run_python, root, tmp_path):
    (tmp_path / "libMLIR.so.22.1").touch()
    printed = run_python(
        f"""
        import opkiln as ok
        print(ok.ops.take([4, 5], 1))
        try:
            ok.compile({str(root / "examples/jitter.json")!r})
        except ok.CompileError as error:
            print(error)
        """,
        LD_LIBRARY_PATH=str(tmp_path),
    )
    assert printed.startswith("5\nthe compiler cannot start") and "libmlir-22" in printed


def test_load_sees_a_library_that_was_made_again(spec, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for value in (1, 2):
        spec.with_name("constants.okl").write_text(f"const VALUE = {value}")
        arguments = ["compile", spec, "--target=x86-64", "-o", "libanswer.so"]
        subprocess.run([sys.executable, "-m", "opkiln", *arguments], check=True)
        assert ok.load("libanswer.so").answer() == value


def test_load_errors(tmp_path):
    with pytest.raises(FileNotFoundError):
        ok.load(tmp_path / "libmissing.so")
    with pytest.raises(OSError, match="invalid ELF header"):
        ok.load(__file__)
    with pytest.raises(ValueError, match="was not made by opkiln"):
        ok.load(np.random._sfc64.__file__)


def test_functions_can_be_pickled(mine):
    for thing in (ok.ops.take, mine.awkward, mine):
        assert pickle.loads(pickle.dumps(thing)) is thing


def test_signatures_come_from_the_spec(mine):
    def signature(function):
        return function.__name__ + str(inspect.signature(function))

    assert signature(ok.ops.take) == "take(a, indices, axis=0, mode='raise', *, out=None)"
    assert signature(ok.ops.random_normal) == (
        "random_normal(loc=0.0, scale=1.0, shape=None, dtype=None, "
        "*, out=None, rng=None, device=None, kind=None, shard=None)"
    )
    assert signature(mine.awkward) == (
        "awkward(kind='plain', *, lambda_, shape=None, out=None, device=None, kind_=None)"
    )


def test_docstrings_come_from_the_spec(root):
    spec = json.loads((root / "specs/take.json").read_text())
    text = inspect.getdoc(ok.ops.take)
    assert text.startswith(spec["summary"] + "\n\n" + spec["doc"][0])
    assert "a: T[outer..., n, inner...]. " + spec["inputs"]["a"]["doc"] in text
    assert "mode: One of 'raise', 'wrap', 'clip'. " + spec["params"]["mode"]["doc"] in text


def test_text_stays_text_in_a_stub(mine):
    functions = [
        node for node in ast.parse(ok.stubs(mine)).body if isinstance(node, ast.FunctionDef)
    ]
    assert {each.name: ast.get_docstring(each).rstrip() for each in functions} == {
        name: function.__doc__ for name, function in vars(mine).items()
    }
    assert mine.awkward.__doc__.startswith('Its text holds """, \\N, %s and é.')
    assert "\n\nf(x)\n--\n\n''' {0} \") -> Tensor \\\n\n" in mine.awkward.__doc__


def test_mypy_checks_a_users_calls(tmp_path):
    program = "import opkiln as ok\nok.ops.take([1], 0, mode='wrap')\nok.ops.take([1], 0, mode='x')"
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    errors = [line for line in checked.stdout.splitlines() if "error:" in line]
    assert len(errors) == 1 and errors[0].startswith('<string>:3: error: Argument "mode"'), errors


def test_the_versions_agree(root):
    declared = tomllib.loads(Path(root, "pyproject.toml").read_text())["project"]["version"]
    assert ok.__version__ == declared
