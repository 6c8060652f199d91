"""Writes a spec around each block of code in the manual. A block marked `text` is no code."""

import json
import re
import sys
from pathlib import Path

docs, folder = map(Path, sys.argv[1:])
folder.mkdir()
PLAIN = {"name": "op", "summary": "", "types": {"T": ["float32"]}, "outputs": {"out": "T[n]"}}
MATRIX = {"inputs": {"x": "T[rows..., n]"}, "outputs": {"out": "T[rows..., n]"}}


def with_keys(block, operator):
    return json.loads((docs.parent / "specs" / operator).read_text()) | json.loads(f"{{{block}}}")


def with_module(name, text, body):
    (folder / f"{name}.okl").write_text(text)
    return PLAIN | {"imports": [name], "body": body}


# By the heading that the block is under.
SPECS = {
    "The spec language": json.loads,
    "Statements": lambda block: with_module("halves", block, "out[i] = halve(square(T(halve(i))))"),
    "Shared tables": lambda block: with_module(
        "decays", "import math\n" + block, "out[i] = T(decay(0.5, i % 64))"
    ),
    "Calling operators": lambda block: (
        PLAIN
        | {
            "inputs": {"table": "T[n]", "order": "int64[m]"},
            "outputs": {"out": "T[m]"},
            "body": block,
        }
    ),
    "Gradients": lambda block: with_keys(block, "take.json"),
    "Forms": lambda block: with_keys(block, "random_normal.json"),
    "Whole rows": lambda block: PLAIN | MATRIX | {"imports": ["math", "reduce"], "body": block},
    "Kernels": lambda block: PLAIN | MATRIX | {"body": [block, "out[r, i] = T(sums[r, 0])"]},
    "Draws": lambda block: PLAIN | {"imports": ["random"], "body": block},
}

for page in ["spec-language.md", "kernels.md"]:
    for heading, text in re.findall(
        r"^#+ (.*)\n((?:(?!#+ ).*\n)*)", (docs / page).read_text(), re.M
    ):
        for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.M | re.S):
            if language != "text":
                spec = SPECS.pop(heading)(block)
                spec["name"] += f"_{len(SPECS)}"
                (folder / f"{spec['name']}.json").write_text(json.dumps(spec))
assert not SPECS, SPECS
