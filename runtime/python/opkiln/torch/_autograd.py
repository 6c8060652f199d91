"""Backward passes, from the `gradient` of each spec."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import torch

from .. import _core
from ._schema import Given

if TYPE_CHECKING:
    from ._dispatch import Operator


def record(operator: "Operator", given: Given, run: Callable[[], Any]) -> Any:
    """Returns the results of `run`, tied to the tensors whose values they depend on."""
    names = [
        name
        for name, value in given.items()
        if isinstance(value, torch.Tensor) and name not in operator.unread
    ]
    return Recorded.apply((operator, given, run, names), *(given[name] for name in names))


def _find_rule(operator: "Operator", given: Given, name: str) -> _core.Gradient | None:
    schema = operator.schema
    # A rule is written for parameters that are numbers.
    if any(isinstance(given.get(param), torch.Tensor) for param in schema.params):
        return None
    inputs = list(schema.inputs)
    return next((rule for rule in schema.description.gradients if inputs[rule.input] == name), None)


def _read_arguments(
    rule: _core.Gradient, caller: "Operator", callee: "Operator", given: Given, results: Any
) -> Given:
    """The callee's arguments, but for the incoming gradients."""
    tensors = [*map(given.get, caller.schema.inputs), *results]
    params = [given.get(name, param.default) for name, param in caller.schema.params.items()]
    arguments = {}
    for argument in rule.arguments:
        name, at = callee.names[argument.name], argument.index
        match argument.source:
            case "tensor":
                arguments[name] = tensors[at]
            case "shape":
                arguments[name] = getattr(tensors[at], "shape", tensors[at])
            case "dtype":
                arguments[name] = getattr(tensors[at], "dtype", torch.int64)
            case "param":
                arguments[name] = params[at]
            case "constant":
                value = argument.constant(callee.schema.params[name])
                is_dtype = callee.schema.params[name].kind == "dtype"
                arguments[name] = getattr(torch, str(value)) if is_dtype else value
    if caller.schema.state and callee.schema.state:
        arguments[callee.schema.state] = given[caller.schema.state]
    return arguments


class _Gradient:
    """One input's gradient: a call that lacks only the incoming gradients, or else a refusal."""

    def __init__(
        self, operator: "Operator", name: str, given: Given, results: Any, saved: list[torch.Tensor]
    ) -> None:
        """Adds its tensors to `saved`: autograd must hold them, for its hooks and its checks."""
        self.operator, self.name = operator, name
        self.rule = _find_rule(operator, given, name)
        self.callee = self.rule and operator.siblings.get(self.rule.callee)
        self.arguments: Given = {}
        self.places: dict[str, int] = {}
        if self.rule and self.callee:
            self.arguments = _read_arguments(self.rule, operator, self.callee, given, results)
        for key in [key for key, value in self.arguments.items() if torch.is_tensor(value)]:
            self.places[key] = len(saved)
            saved.append(self.arguments.pop(key))

    def compute(self, saved: Sequence[torch.Tensor], incoming: Sequence[Any]) -> Any:
        description = self.operator.schema.description
        if not self.rule:
            raise NotImplementedError(
                f"{description.name}: '{self.name}' requires a gradient, but the spec gives none "
                "for this call; detach it"
            )
        if not self.callee:
            raise NotImplementedError(
                f"{description.name}: the gradient of '{self.name}' calls {self.rule.callee}, "
                "which is not in its library; compile the two together"
            )
        arguments = self.arguments | {key: saved[at] for key, at in self.places.items()}
        for argument in self.rule.arguments:
            if argument.source == "incoming":
                gradient = incoming[argument.index - len(description.inputs)]
                arguments[self.callee.names[argument.name]] = gradient
        results = self.callee.call(arguments)
        return results[self.rule.output] if isinstance(results, tuple) else results


class Recorded(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, call: tuple[Any, ...], *_tensors: torch.Tensor) -> Any:
        operator, given, run, names = call
        results = run()
        outputs = results if isinstance(results, tuple) else (results,)
        saved: list[torch.Tensor] = []
        ctx.gradients = [
            _Gradient(operator, name, given, outputs, saved) if is_needed else None
            for name, is_needed in zip(names, ctx.needs_input_grad[1:], strict=True)
        ]
        ctx.save_for_backward(*saved)
        return results

    @staticmethod
    def backward(ctx: Any, *incoming: torch.Tensor | None) -> Any:
        saved = ctx.saved_tensors
        return None, *(gradient and gradient.compute(saved, incoming) for gradient in ctx.gradients)
