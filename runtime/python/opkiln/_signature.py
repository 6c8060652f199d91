"""An operator's Python signature and docstring, from its descriptor."""

import keyword
import textwrap
from dataclasses import dataclass

from . import _core, _kinds


@dataclass(frozen=True)
class Argument:
    name: str
    # As Python source. A required argument has no default.
    annotation: str
    default: str | None
    doc: str


def to_python_name(name: str, taken: set[str]) -> str:
    """Adds underscores to a keyword such as `lambda`, or to a name that is taken."""
    while keyword.iskeyword(name) or name in taken:
        name += "_"
    taken.add(name)
    return name


def _literal(choices: list[str]) -> str:
    return f"Literal[{', '.join(map(repr, choices))}]"


# In the order of the binding's `Options`: each one's annotation and text.
_OPTIONS = {
    "out": ("Any", "The array to write to, or a tuple of one or None for each output."),
    "rng": ("Rng | None", "The Rng to draw from. By default, the one that `opkiln.seed` restarts."),
    "device": ("object", "'cpu', 'cuda', 'cuda:N' or a torch.device."),
    "kind": (
        f"{_literal(_kinds.NAMES)} | None",
        f"The kind of array to return: {', '.join(_kinds.NAMES)}.",
    ),
    "shard": (
        "tuple[Iterable[SupportsIndex], Iterable[SupportsIndex]] | None",
        "The shape of a whole, and the origin in it of the block to make.",
    ),
}


def _annotate(param: _core.Param) -> str:
    annotation = {
        "float": "SupportsFloat",
        "int": "SupportsIndex",
        "axis": "SupportsIndex",
        "bool": "bool",
        "enum": _literal(param.choices),
        "dtype": "object",
        "shape": "SupportsIndex | Iterable[SupportsIndex] | None",
    }[param.kind]
    return f"{annotation} | Iterable[Any]" if param.may_be_tensor else annotation


class Signature:
    def __init__(self, operator: _core.Description) -> None:
        self.operator = operator
        taken: set[str] = set()

        def add(name: str, annotation: str, default: str | None, doc: str) -> Argument:
            return Argument(to_python_name(name, taken), annotation, default, doc)

        self.inputs = [
            add(
                tensor.name,
                "Any",
                "None" if tensor.role == "optional" else None,
                self._describe_tensor(tensor),
            )
            for tensor in operator.inputs
        ]
        self.params = [
            add(
                param.name,
                _annotate(param),
                None if param.required else repr(param.default),
                self._describe_param(param),
            )
            for param in operator.params
        ]
        self.positional = [
            *(each for each in self.inputs if not each.default),
            *self.params,
            *(each for each in self.inputs if each.default),
        ]

        # Python has no way to write a required positional argument after an optional one.
        has_default = [each.default is not None for each in self.positional]
        self.num_by_position = next(
            (at for at, given in enumerate(has_default) if not given and any(has_default[:at])),
            len(has_default),
        )

        self.needs_no_array = all(each.role in ("optional", "or_count") for each in operator.inputs)
        applicable = ["out"]
        applicable += ["rng", "shard"] if operator.draw_sites else []
        applicable += ["device", "kind"] if self.needs_no_array else []
        self.options = {
            name: add(name, annotation, "None", doc)
            for name, (annotation, doc) in _OPTIONS.items()
            if name in applicable
        }

    def _describe_tensor(self, tensor: _core.Tensor) -> str:
        dimensions = [self.operator.dimensions[at] for at in tensor.dimensions]
        rule = ", ".join(each.name + ("..." if each.is_group else "") for each in dimensions)
        variable = self.operator.type_variables[tensor.type_variable].name
        notes = (", broadcast" if tensor.broadcasts else "") + self._describe_role(tensor)
        return f"{variable}[{rule}]{notes}. {tensor.doc}"

    def _describe_role(self, tensor: _core.Tensor) -> str:
        operator = self.operator
        match tensor.role:
            case "optional":
                partner = operator.inputs[tensor.partner].name
                return ", optional" if partner == tensor.name else f", given with {partner}"
            case "on_request":
                return f", if {operator.params[tensor.partner].name}"
            case "or_count":
                return f", or the count {operator.dimensions[tensor.partner].name}"
            case "accumulated":
                return f", accumulated by {operator.params[tensor.partner].name}"
            case "in_place":
                return f", may be {operator.inputs[tensor.partner].name}"
        return ""

    def _describe_param(self, param: _core.Param) -> str:
        if param.kind == "enum":
            return f"One of {', '.join(map(repr, param.choices))}. {param.doc}"
        if param.kind == "dtype":
            return f"Chooses {self.operator.type_variables[param.binds].name}. {param.doc}"
        if param.may_be_tensor:
            return f"A number, or an array that broadcasts. {param.doc}"
        return param.doc

    def keywords(self) -> list[str | None]:
        """For the binding: the inputs, the parameters, and each option or None."""
        arguments = (*self.inputs, *self.params, *map(self.options.get, _OPTIONS))
        return [each.name if each else None for each in arguments]

    def positions(self) -> list[int]:
        """For the binding: the place among the keywords of each positional argument."""
        return [self.keywords().index(each.name) for each in self.positional]

    def format(self, annotated: bool) -> str:
        def format_one(argument: Argument) -> str:
            text = f"{argument.name}: {argument.annotation}" if annotated else argument.name
            equals = " = " if annotated else "="
            return text if argument.default is None else text + equals + argument.default

        parts = [format_one(each) for each in (*self.positional, *self.options.values())]
        parts.insert(self.num_by_position, "*")
        return f"({', '.join(parts)})"

    def docstring(self) -> str:
        operator = self.operator
        sections = {
            "Args": [(each.name, each.doc) for each in (*self.positional, *self.options.values())],
            "Returns": [(each.name, self._describe_tensor(each)) for each in operator.outputs],
            "Dtypes": [
                (
                    each.name,
                    ", ".join(each.allowed) + (each.fallback and f"; by default {each.fallback}"),
                )
                for each in operator.type_variables
                if each.allowed != [each.name]
            ],
        }
        paragraphs = [operator.summary, operator.doc]
        for title, rows in sections.items():
            lines = "\n".join(f"{name}: {doc}".rstrip() for name, doc in rows)
            paragraphs.append(lines and f"{title}:\n{textwrap.indent(lines, '    ')}")
        return "\n\n".join(filter(None, paragraphs))
