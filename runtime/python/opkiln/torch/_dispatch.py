"""Registers a library's operators with PyTorch's dispatcher."""

import ctypes
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch._C import DispatchKey, DispatchKeySet

from .. import _core, _kinds
from .._library import Library, get_description
from .._signature import to_python_name
from . import _autograd, _fake
from ._cache_tag import add_to_cache_key
from ._schema import DEFAULT, Given, Overload, Schema
from ._state import next_state


def _list_plain_keys() -> dict[int, bool]:
    plain = {DispatchKeySet(DispatchKey.Undefined).raw_repr(): True}
    for device in ("CPU", "CUDA"):
        keys = DispatchKeySet(getattr(DispatchKey, device))
        for each in (keys, keys.add(getattr(DispatchKey, f"Autograd{device}"))):
            plain[each.raw_repr()] = device == "CPU"
    return plain


def _share_threads() -> None:
    torch_cpu = ctypes.CDLL(str(Path(torch.__file__).parent / "lib/libtorch_cpu.so"))
    functions = (torch_cpu.torch_parallel_for, torch_cpu.torch_get_num_threads)
    _core.use_torch_threads(*(ctypes.cast(each, ctypes.c_void_p).value or 0 for each in functions))


_share_threads()

# For the binding: the sets of keys that need no mode, subclass or transform, and whether each is
# the CPU's.
PLAIN_KEYS = _list_plain_keys()
CPU = torch.device("cpu")

# A registration ends when its torch.library.Library goes.
_REGISTERED: dict[str, tuple[Library, torch.library.Library]] = {}


class Operator:
    """Has the kernels that all overloads of an operator share."""

    def __init__(self, function: Callable[..., Any], siblings: dict[str, "Operator"]) -> None:
        self.function = function
        self.schema = schema = Schema(get_description(function))
        # The operators of its library, by their names in the specs.
        self.siblings = siblings
        declared: dict[str, Any] = {**schema.inputs, **schema.params}
        # From the names in the spec to those in Python.
        self.names: dict[str, str] = {each.name: name for name, each in declared.items()}
        inputs = list(schema.inputs)
        self.unread = {inputs[at] for at in schema.description.unread_inputs}
        self._overloads: dict[Overload, Any] = {}

        kernel = _core.TorchKernel(
            schema.description,
            schema.keywords(),
            schema.signature.positions(),
            _kinds.by_name("torch"),
        )
        self._run = kernel.make_run()
        self._enter = kernel.make_shortcut(self._enter_slowly)

    def define(self, registry: torch.library.Library, name: str) -> None:
        for overload in self.schema.overloads():
            suffix = self.schema.name(overload)
            full_name = f"{name}.{suffix}" if suffix else name
            if self.schema.state and not overload.is_seeded:
                self._define_drawing(registry, full_name, overload)
            else:
                self._define_pure(registry, full_name, overload)
        packet = getattr(getattr(torch.ops, registry.ns), name)
        packet.__doc__ = self.function.__doc__
        for overload in self.schema.overloads():
            self._overloads[overload] = getattr(packet, self.schema.name(overload) or "default")
        if len(self._overloads) > 1:
            self._search, packet._op = packet._op, self._pick_overload

    def call(self, given: Given) -> Any:
        return self._overloads[self.schema.find_overload((), given)](**given)

    def _pick_overload(self, /, *args: Any, **kwargs: Any) -> Any:
        # PyTorch's search prints each tensor that an overload refuses. That takes milliseconds,
        # and on CUDA it waits for the device, which ends a capture.
        overload = self.schema.find_overload(args, kwargs)
        function = self._search if overload is DEFAULT else self._overloads[overload]._op
        return function(*args, **kwargs)

    def _define_drawing(self, registry: Any, name: str, overload: Overload) -> None:
        tags = (torch.Tag.pt2_compliant_tag, torch.Tag.nondeterministic_seeded)
        registry.define(name + self.schema.format(overload), tags=tags)
        for key in ("CompositeImplicitAutograd", "FuncTorchVmapMode"):
            registry.impl(name, self._enter, key, with_keyset=True)

    def _define_pure(self, registry: Any, name: str, overload: Overload) -> None:
        # Strides change no result, so the compiler may choose them.
        tags = (torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout)
        registry.define(name + self.schema.format(overload), tags=tags)
        registry.impl(name, self._enter, "Autograd", with_keyset=True)
        for key in ("CPU", "CUDA"):
            registry.impl(name, self._run, key)
        if self.schema.device and not overload.is_seeded:
            registry.impl(name, self._run_without_tensors, "CompositeExplicitAutograd")
        registry._register_fake(name, self._make_fake)

    def _enter_slowly(self, keys: DispatchKeySet, /, *args: Any, **kwargs: Any) -> Any:
        schema = self.schema
        given = schema.bind(args, kwargs)
        if schema.state and schema.state not in given:
            given[schema.state] = next_state(device=schema.find_device(given))
            given.pop(schema.device or "", None)
            return self.call(given)
        run = functools.partial(self._redispatch, keys, given)
        return _autograd.record(self, given, run)

    def _redispatch(self, keys: DispatchKeySet, given: Given) -> Any:
        overload = self._overloads[self.schema.find_overload((), given)]
        with torch._C._AutoDispatchBelowAutograd():
            return overload.redispatch(keys & torch._C._after_autograd_keyset, **given)

    def _run_without_tensors(self, /, *args: Any, **kwargs: Any) -> Any:
        is_meta = self.schema.find_device(self.schema.bind(args, kwargs)).type == "meta"
        return (self._make_fake if is_meta else self._run)(*args, **kwargs)

    def _make_fake(self, /, *args: Any, **kwargs: Any) -> Any:
        return _fake.make_results(self.function, self.schema, self.schema.bind(args, kwargs))


def register(library: Library, namespace: str) -> Any:
    """Registers the library's operators as `torch.ops.<namespace>`, and returns that."""
    if not isinstance(library, Library):
        raise TypeError(f"library is {library!r}, but it must come from opkiln.compile or load")
    if not (isinstance(namespace, str) and namespace.isascii() and namespace.isidentifier()):
        raise ValueError(f"namespace is {namespace!r}, but it must be an identifier")
    if namespace not in _REGISTERED:
        # Unlike a fragment, this refuses a namespace that is somebody else's.
        registry = torch.library.Library(namespace, "DEF")
        operators: dict[str, Operator] = {}
        # PyTorch's namespaces have an attribute of this name.
        taken = {"name"}
        for name, function in vars(library).items():
            operator = Operator(function, operators)
            operators[operator.schema.description.name] = operator
            operator.define(registry, to_python_name(name, taken))
        add_to_cache_key([each.schema.description for each in operators.values()])
        _REGISTERED[namespace] = library, registry
    if _REGISTERED[namespace][0] is not library:
        raise ValueError(f"torch.ops.{namespace} holds another library; choose a new namespace")
    return getattr(torch.ops, namespace)
