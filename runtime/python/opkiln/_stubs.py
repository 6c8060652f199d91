"""Type stubs for a library's functions."""

from ._library import Library, get_description
from ._signature import Signature

_IMPORTS = """\
from collections.abc import Iterable
from typing import Any, Literal, SupportsFloat, SupportsIndex

from opkiln import Rng
"""


def _quote(text: str) -> str:
    """A docstring whose value is `text`, whatever that holds."""
    lines = (
        line.encode("unicode_escape").decode().replace('"', r"\"") for line in text.split("\n")
    )
    return '"""' + "\n".join(f"    {line}".rstrip() for line in lines).lstrip() + '\n    """'


def stubs(library: Library) -> str:
    """The text of a .pyi file, for a module that holds the library's functions."""
    parts = [_IMPORTS]
    for name, function in vars(library).items():
        signature = Signature(get_description(function))
        roles = [output.role for output in signature.operator.outputs]
        is_tuple = len(roles) > 1 and "on_request" not in roles
        result = f"tuple[{', '.join(['Any'] * len(roles))}]" if is_tuple else "Any"
        parts.append(
            f"def {name}{signature.format(annotated=True)} -> {result}:\n"
            f"    {_quote(signature.docstring())}\n"
        )
    return "\n".join(parts)
