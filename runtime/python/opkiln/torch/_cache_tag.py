"""Keeps PyTorch's caches of compiled graphs true to the specs.

They know an operator by its name alone, but hold its gradients and shapes, which an edit changes.
"""

import hashlib

import torch

from .. import _core


def _to_data(value: object) -> object:
    if isinstance(value, list):
        return [_to_data(item) for item in value]
    if type(value).__module__ != _core.__name__:
        return value
    fields = [name for name, each in vars(type(value)).items() if isinstance(each, property)]
    return {name: _to_data(getattr(value, name)) for name in fields}


def add_to_cache_key(descriptions: list[_core.Description]) -> None:
    digest = hashlib.sha256(ascii(_to_data(descriptions)).encode()).hexdigest()
    torch.compiler.config.cache_key_tag += f" opkiln:{digest[:32]}"
