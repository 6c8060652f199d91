"""A valid call of each operator of the library, made from its defaults or its spec's example."""

import json
import re
from pathlib import Path

import numpy as np
import opkiln as ok
import torch
from opkiln._library import get_description

SPECS = Path(__file__).resolve().parents[2] / "specs"


def read_example(name):
    text = re.sub(r"^\s*//.*", "", (SPECS / f"{name}.json").read_text(), flags=re.MULTILINE)
    return json.loads(text)["examples"][0]


def make_tensor(description, declared, values):
    allowed = description.type_variables[declared.type_variable].allowed
    tensor = torch.from_numpy(np.array(values))
    if str(tensor.dtype).removeprefix("torch.") in allowed:
        return tensor
    return tensor.to(getattr(torch, allowed[-1]))


def call_from_example(description):
    example = read_example(description.name)
    arguments = {
        each.name: make_tensor(description, each, example[each.name])
        for each in description.inputs
        if each.name in example and each.role != "or_count"
    }
    names = [each.name for each in (*description.inputs, *description.params)]
    arguments = {name: example[name] for name in names if name in example} | arguments
    for param in description.params:
        if param.kind == "dtype" and param.name in arguments:
            arguments[param.name] = getattr(torch, arguments[param.name])
    return arguments


def call_of_law(description, law):
    """The law's examples are of certain results, so defaults serve where there are any."""
    base = get_description(getattr(ok.ops, law))
    example = read_example(law) if any(param.required for param in base.params) else {}
    numbers = {
        param.name: type(param.default)(example.get(param.name, param.default))
        for param in base.params
        if param.may_be_tensor
    }
    if description.name == law:
        return numbers | {"shape": [2, 3]}
    if description.name.endswith("_like"):
        return numbers | {"data": make_tensor(description, description.inputs[0], [[0.0] * 3] * 2)}
    pairs = zip(description.inputs, numbers.values(), strict=True)
    inputs = {each.name: make_tensor(description, each, [number] * 2) for each, number in pairs}
    return inputs | {"shape": [3]}


def make_call(name):
    description = get_description(getattr(ok.ops, name))
    law = "random_" + re.sub("^(random|sample)_|_like$", "", name)
    if name.startswith(("random_", "sample_")) and hasattr(ok.ops, law):
        return call_of_law(description, law)
    return call_from_example(description)
