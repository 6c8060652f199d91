"""Writes random well-typed specs, for `opkiln test` to compare with the interpreter.

The number in a spec's name is its seed.
"""

import argparse
import json
import random
import shutil
from pathlib import Path

from scalar_code import INTEGERS, NUMBERS, ScalarCode

# Each has one compute type, which keeps a spec to one variant.
FLOAT_DTYPES = [["float32"], ["float16", "bfloat16", "float32"], ["float64"]]
INTEGER_DTYPES = [["int32"], ["int8", "uint8", "int32"], ["int64"]]
INDICES = {"rows": "r", "n": "i", "m": "j"}
WHOLE = ("rows", "n")


def element(tensor, dimensions):
    return f"{tensor}[{', '.join(INDICES[name] for name in dimensions)}]"


class RandomSpec:
    def __init__(self, seed):
        self.name = f"spec_{seed}"
        self.rng = random.Random(seed)
        self.code = ScalarCode(self.rng)
        self.types = {"T": self.rng.choice(FLOAT_DTYPES), "I": self.rng.choice(INTEGER_DTYPES)}
        self.real, self.whole = self.types["T"][-1], self.types["I"][-1]
        # The type and the dimensions of each tensor that holds values so far.
        self.tensors = {
            "table": (self.real, ("m",)),
            "w": (self.real, WHOLE),
            "x": (self.real, WHOLE),
            "k": (self.whole, WHOLE),
        }
        self.code.leaves = [("float64", "a"), ("int64", "c"), ("bool", "flag"), ("int64", "n")]
        self.code.tables = [("table", "m")]

    def leaves(self, dimensions):
        """What an element of a map over these dimensions can read. The latest temp comes last."""
        found = [("int64", INDICES[name]) for name in dimensions]
        for name, (type_, own) in self.tensors.items():
            if not set(own) <= set(dimensions):
                continue
            if own == WHOLE and self.code.one_in(4):
                neighbours = [f"{name}[r, n - 1 - i]", f"(i > 0 ? {name}[r, i - 1] : {type_}(1))"]
                found.append((type_, self.rng.choice(neighbours)))
            found.append((type_, element(name, own)))
        return found

    def add_temp(self, type_, dimensions):
        name = self.code.fresh("t")
        self.tensors[name] = (type_, dimensions)
        if len(dimensions) == 1:
            self.code.tables.append((name, dimensions[0]))
        return name

    def block(self, types, dimensions, may_draw):
        with self.code.scope(may_draw=may_draw):
            return ["  " + line for line in self.code.function(types, self.leaves(dimensions))]

    def map_stage(self):
        type_ = self.rng.choice(NUMBERS)
        dimensions = self.rng.choice([WHOLE] * 4 + [("rows",), ("n",), ("m",)])
        lines = self.block([type_], dimensions, may_draw=True)
        name = self.add_temp(type_, dimensions)
        declared = f"temp {name}: {type_}[{', '.join(dimensions)}]"
        return [declared, f"{element(name, dimensions)} = {{", *lines, "}"]

    def row_stage(self):
        reduces = self.code.one_in(2)
        type_ = self.rng.choice(NUMBERS if reduces else INTEGERS)
        with self.code.scope(self.leaves(WHOLE)):
            term = f"fn(r, i) {{ return {self.code.expression(type_)} }}"
        if not reduces:
            return [f"let {self.add_temp(type_, WHOLE)} = scan_rows({type_}, rows, n, {term})"]
        how, name = self.rng.choice(["sum", "min", "max"]), self.add_temp(type_, ("rows",))
        return [f"let {name} = reduce_rows({type_}, '{how}', rows, n, {term})"]

    def kernel_stage(self):
        type_, size = self.rng.choice(NUMBERS), self.rng.choice([3, 32, 100])
        lines = self.block([type_], WHOLE, may_draw=False)
        collective = self.rng.choice(["reduce", "scan"] if type_ in INTEGERS else ["reduce"])
        name = self.add_temp(type_, WHOLE)
        # A reduction leaves its array unspecified.
        part = "part[p]" if collective == "scan" else f"{name}_at(r, first + p)"
        return [
            f"let {name}_at = fn(r, i) {{",
            *lines,
            "}",
            f"temp {name}: {type_}[rows, n]",
            f"kernel r, tile in rows, tile_count(n, {size}) {{",
            f"  scratch part: {type_}[{size}]",
            "  let first, count = tile_span(tile)",
            f"  parallel p in count {{ part[p] = {name}_at(r, first + p) }}",
            f"  let total = {collective}(part, count)",
            f"  parallel p in count {{ {name}[r, first + p] = {part} - total }}",
            "}",
        ]

    def call_stage(self):
        calls = [
            (self.real, f"take(table, k, mode = '{self.rng.choice(['wrap', 'clip'])}')"),
            (self.real, "random_uniform(-1, 3, shape(x), T)"),
        ]
        type_, call = self.rng.choice(calls)
        return [f"let {self.add_temp(type_, WHOLE)} = {call}"]

    def write(self):
        stages = [self.map_stage] * 6 + [self.row_stage, self.kernel_stage, self.call_stage]
        body = [line for _ in range(self.rng.randint(1, 3)) for line in self.rng.choice(stages)()]
        role = self.rng.choice([{}, {}, {"accumulate": "req"}, {"in_place": "x"}])
        if "in_place" in role:
            # The last map may read it only at its own element.
            del self.tensors["x"]
            self.code.leaves.append((self.real, "x[r, i]"))
        last = self.block([self.real, self.whole], WHOLE, may_draw=True)
        return {
            "name": self.name,
            "summary": "",
            "imports": ["digest", "random", "reduce", "scan"],
            "types": self.types,
            "inputs": {
                "x": "T[rows..., n]",
                "k": "I[rows..., n]",
                "w": {"type": "T[rows..., n]", "broadcast": True},
                "table": "T[m]",
            },
            "outputs": {"out": {"type": "T[rows..., n]", **role}, "other": "I[rows..., n]"},
            "params": {
                "a": {"type": "float"},
                "c": {"type": "int"},
                "flag": {"type": "bool"},
                "req": {"enum": ["write", "add"]},
            },
            "requires": {"rare_k": "k != 6"} if self.code.one_in(5) else {},
            "body": [*body, "out[r, i], other[r, i] = {", *last, "}"],
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--first", type=int, required=True, help="the first seed")
    parser.add_argument("--count", type=int, required=True)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).with_name("digest.okl"), options.folder)
    for seed in range(options.first, options.first + options.count):
        spec = RandomSpec(seed).write()
        (options.folder / f"{spec['name']}.json").write_text(json.dumps(spec, indent=1))


if __name__ == "__main__":
    main()
