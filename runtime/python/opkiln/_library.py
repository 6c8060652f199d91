"""Generated libraries, as namespaces of functions."""

import functools
import itertools
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _core
from ._signature import Signature, to_python_name

# The package's folder is also the prefix that CMake installs to.
PREFIX = Path(__file__).parent
_BUILT_IN = PREFIX / "lib/libopkiln_ops.so"


class Operator(_core.Operator):
    """The `__self__` of an operator's function."""

    def __init__(self, signature: Signature, library: "Library") -> None:
        super().__init__(signature.operator, signature.keywords(), signature.positions())
        self.description = signature.operator
        self.library = library

    def __reduce__(self) -> tuple[Any, ...]:
        # Python pickles a built-in function as an attribute of its `__self__`.
        return self.library.__reduce__()


def get_description(function: object) -> _core.Description:
    owner = getattr(function, "__self__", None)
    if not isinstance(owner, Operator):
        raise TypeError(f"an operator such as opkiln.ops.take is needed, not {function!r}")
    return owner.description


class Library:
    """Has one function for each operator, and no other attribute that could hide one."""

    __slots__ = ("__dict__", "__path")

    def __init__(self, path: Path, descriptions: list[_core.Description]) -> None:
        self.__path = path
        taken: set[str] = set()
        for description in descriptions:
            name = to_python_name(description.name, taken)
            signature = Signature(description)
            # The form in which `inspect` reads a built-in function's signature.
            doc = f"{name}{signature.format(annotated=False)}\n--\n\n{signature.docstring()}"
            vars(self)[name] = Operator(signature, self)._make_function(name, doc)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., Any]: ...

    def __reduce__(self) -> tuple[Any, ...]:
        return (load_built_in, ()) if self.__path == _BUILT_IN else (load, (self.__path,))

    def __repr__(self) -> str:
        return f"<opkiln.Library {self.__path}: {', '.join(vars(self))}>"


@functools.cache
def _count_loads(path: Path) -> "itertools.count[int]":
    return itertools.count()


@functools.cache
def _load_file(path: Path, _device: int, _inode: int) -> Library:
    # For a name that it has seen, dlopen returns the old library even if the file is new.
    unseen_name = f"{path.parent}/{'./' * next(_count_loads(path))}{path.name}"
    return Library(path, _core.load_library(os.fsencode(unseen_name)))


def load(path: str | os.PathLike[str]) -> Library:
    """Loads a shared library that `opkiln compile` made. This needs no compiler.

    Loading runs the library's code, so load only what you trust.
    """
    absolute = Path(path).absolute()
    status = absolute.stat()
    return _load_file(absolute, status.st_dev, status.st_ino)


@functools.cache
def load_built_in() -> Library:
    return load(_BUILT_IN)
