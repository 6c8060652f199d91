"""Compiles specs, in a process of its own so that LLVM never enters this one."""

import fcntl
import functools
import hashlib
import os
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeAlias

from ._errors import CompileError
from ._library import PREFIX, Library, load

StrPath: TypeAlias = str | os.PathLike[str]

_COMPILER = PREFIX / "bin/opkiln"
_LIBRARY_SPECS = PREFIX / "share/opkiln/specs"


def _run(*arguments: StrPath) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [_COMPILER, *arguments], capture_output=True, encoding="utf-8", errors="replace"
    )


def find_compiler() -> Path:
    """The `opkiln` program, once it is known to start."""
    started = _run("--version")
    if started.returncode != 0:
        raise CompileError(
            "the compiler cannot start. It needs LLVM and MLIR 22, which on Debian are the "
            f"packages libllvm22 and libmlir-22.\n{started.stderr.strip()}"
        )
    return _COMPILER


def _hash_files(files: Iterable[Path]) -> list[tuple[str, str]]:
    return [(file.name, hashlib.sha256(file.read_bytes()).hexdigest()) for file in files]


def _list(folder: Path, pattern: str) -> list[Path]:
    return sorted(file for file in folder.glob(pattern) if file.is_file())


@functools.cache
def _identify_compiler() -> list[tuple[str, str]]:
    return _hash_files(
        [_COMPILER, PREFIX / "lib/libopkiln_runtime.a", *_list(_LIBRARY_SPECS, "**/*")]
    )


def _make_key(specs: list[Path], import_dirs: list[Path], targets: list[str]) -> str:
    # Every module within reach counts, since a new one can hide one that was imported before.
    folders = [*(spec.parent for spec in specs), *import_dirs]
    modules = [_hash_files(_list(folder, "*.okl")) for folder in folders]
    files = [spec for spec in specs if spec.is_absolute() or spec.is_file()]
    names = [spec.name for spec in specs if not spec.is_absolute()]
    everything = (_identify_compiler(), _hash_files(files), names, modules, targets)
    return hashlib.sha256(ascii(everything).encode()).hexdigest()


def _find_cache() -> Path:
    if chosen := os.environ.get("OPKILN_CACHE_DIR"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "opkiln"


def _find_spec(spec: StrPath) -> Path:
    """A bare name stays one, and the compiler looks for it in its library."""
    is_name = isinstance(spec, str) and spec.isidentifier()
    return Path(spec) if is_name else Path(spec).absolute()


def _compile_to(library: Path, specs: list[Path], dirs: list[Path], targets: list[str]) -> None:
    find_compiler()
    options = [*(f"--target={name}" for name in targets), *(f"-I{folder}" for folder in dirs)]
    compiled = _run("compile", *specs, *options, "-o", library)
    if compiled.returncode != 0:
        raise CompileError(
            compiled.stderr.strip() or f"the compiler exited with {compiled.returncode}"
        )


def compile(
    *specs: StrPath,
    targets: str | Sequence[str] = (),
    import_dirs: StrPath | Sequence[StrPath] = (),
) -> Library:
    """Compiles spec files into one library, and loads it.

    The library is cached by the content of the specs and their modules, the options and the
    compiler. `targets` defaults to those of `opkiln compile`.
    """
    if not specs:
        raise TypeError("compile needs at least one spec")
    files = [_find_spec(spec) for spec in specs]
    names = [targets] if isinstance(targets, str) else list(targets)
    given_dirs = [import_dirs] if isinstance(import_dirs, str | os.PathLike) else import_dirs
    dirs = [Path(folder).absolute() for folder in given_dirs]

    key = _make_key(files, dirs, names)
    cached = _find_cache() / f"{key}.so"
    if cached.exists():
        return load(cached)
    cached.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    # The lock spares racing processes the work; the rename is what keeps them safe.
    with cached.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not cached.exists():
            with tempfile.TemporaryDirectory(dir=cached.parent) as scratch:
                fresh = Path(scratch) / "libops.so"
                _compile_to(fresh, files, dirs, names)
                if _make_key(files, dirs, names) != key:
                    raise CompileError("a spec or module changed while it was compiled; try again")
                fresh.replace(cached)
    return load(cached)
