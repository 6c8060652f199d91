"""Random well-typed expressions and statements of the spec language."""

import contextlib
import itertools

FLOATS = ["float32", "float64"]
UNSIGNED = ["uint32", "uint64"]
INTEGERS = ["int32", "int64", *UNSIGNED]
NUMBERS = FLOATS + INTEGERS
TYPES = [*NUMBERS, "bool"]
REALS = ["0.0", "-0.0", "0.5", "1.0", "-1.5", "3.0", "0.1", "1e-40", "1e30", "-2147483648.0"]
SAME_WIDTH = {"32": ["float32", "int32", "uint32"], "64": ["float64", "int64", "uint64"]}
DRAWS = {
    "uint32": ["bits32()", "uint32(bits16())"],
    "uint64": ["bits64()"],
    "float32": ["standard_uniform(float32)"],
    "float64": ["standard_uniform(float64)"],
}


class ScalarCode:
    """`leaves` lists (type, code) pairs: the names and elements that are in reach."""

    def __init__(self, rng):
        self.rng = rng
        self.leaves = []
        self.variables = []
        # The name and the extent of each vector that a computed index may read.
        self.tables = []
        self.may_draw = False
        self.numbers = itertools.count()

    def fresh(self, stem):
        return f"{stem}{next(self.numbers)}"

    def one_in(self, odds):
        return self.rng.randrange(odds) == 0

    @contextlib.contextmanager
    def scope(self, leaves=(), **settings):
        outer = dict(vars(self))
        vars(self).update(leaves=[*self.leaves, *leaves], variables=list(self.variables))
        vars(self).update(settings)
        yield
        vars(self).update(outer)

    def literal(self, type_):
        if type_ == "bool":
            return self.rng.choice(["true", "false"])
        if type_ in FLOATS:
            return f"{type_}({self.rng.choice(REALS)})"
        width = int(type_[-2:])
        ends = [2**width - 1] if type_ in UNSIGNED else [-1, -7, -(2 ** (width - 1))]
        return f"{type_}({self.rng.choice([0, 1, 2, 3, 8, width, 1000003, *ends])})"

    def leaf(self, type_):
        if self.one_in(6):
            return self.literal(type_)
        if self.may_draw and type_ in DRAWS and self.one_in(6):
            return self.rng.choice(DRAWS[type_])
        # The latest are the elements and the locals.
        own, code = self.rng.choice(self.leaves[-8:] if self.one_in(2) else self.leaves)
        return code if own == type_ else f"{type_}({code})"

    def patterns(self, type_):
        """A field names the type of an operand, and `same` stands for the result's."""
        common = ["({bool} ? {same} : {same})", f"{type_}({{{self.rng.choice(TYPES)}}})"]
        if type_ == "bool":
            operand = f"{{{self.rng.choice(NUMBERS)}}}"
            compared = [f"({operand} {op} {operand})" for op in ["<", "<=", "==", "!=", ">", ">="]]
            logical = [f"({{same}} {op} {{same}})" for op in ["&&", "||", "^"]]
            return [*common, *compared, *logical, "!{same}", "rarely({same})"]
        common += [f"({{same}} {op} {{same}})" for op in "+-*/"]
        common += ["min({same}, {same})", "max({same}, {same})", "abs({same})", "(-{same})"]
        twin = self.rng.choice(SAME_WIDTH[type_[-2:]])
        common.append(f"bitcast({type_}, without_nan({{{twin}}}))")
        if self.tables:
            table, extent = self.rng.choice(self.tables)
            common.append(f"{type_}({table}[{{int64}} % {extent}])")
        if type_ in FLOATS:
            half = self.rng.choice(["float16", "bfloat16"])
            own = ["fma({same}, {same}, {same})", "sqrt({same})", "floor({same})"]
            return [*common, *own, f"{type_}(round_to({half}, {{same}}))"]
        common += [f"({{same}} {op} {{same}})" for op in "%&|^"]
        common += ["(~{same})", "({same} << {int32})", "({same} >> ({uint64} % 70))"]
        if type_ in UNSIGNED:
            common += ["mul_high({same}, {same})", "leading_zeros({same})"]
        return common

    def expression(self, type_, depth=2):
        if depth == 0 or self.one_in(6):
            return self.leaf(type_)
        pattern = self.rng.choice(self.patterns(type_)).replace("{same}", f"{{{type_}}}")
        first, *fields = pattern.split("{")
        operands = (field.split("}") for field in fields)
        return first + "".join(self.expression(own, depth - 1) + rest for own, rest in operands)

    def declaration(self):
        type_, name = self.rng.choice(TYPES), self.fresh("v")
        line = f"var {name} = {self.expression(type_)}"
        self.leaves.append((type_, name))
        self.variables.append((type_, name))
        return [line]

    def assignment(self):
        type_, name = self.rng.choice(self.variables)
        op = self.rng.choice(["=", "^=" if type_ == "bool" else "+="])
        return [f"{name} {op} {self.expression(type_)}"]

    def requirement(self):
        name = self.fresh("v")
        value = self.expression(self.rng.choice(NUMBERS), 1)
        return [f"let {name} = {value}", f"require rare_{name}: mix(1, {name}) % 1021 != 7"]

    def block(self, depth, exits, leaves=()):
        with self.scope(leaves):
            count = self.rng.randint(1, 2)
            return ["  " + line for _ in range(count) for line in self.statement(depth, exits)]

    def branch(self, depth, exits):
        lines = [f"if {self.expression('bool')} {{", *self.block(depth, exits)]
        if exits and self.one_in(2):
            lines.append("  " + self.rng.choice(exits)())
        if self.one_in(2):
            lines += ["} else {", *self.block(depth, exits)]
        return [*lines, "}"]

    def loop(self, depth, exits):
        trip, condition = self.fresh("trip"), self.expression("bool")
        body = self.block(depth, [*exits, lambda: "break"], [("int64", trip)])
        start, step = f"var {trip} = 0", f"  {trip} += 1"
        stop = f"  if {trip} > 4 || {condition} {{ break }}"
        return self.rng.choice(
            [
                [f"for {trip} in {self.expression('int64', 1)} % 4 {{", *body, "}"],
                [start, f"while {trip} < 5 && {condition} {{", step, *body, "}"],
                [start, "loop {", step, *body, stop, "}"],
            ]
        )

    def statement(self, depth, exits):
        """`exits` holds functions that each write a `break` or a `return`."""
        if depth and not self.one_in(3):
            return self.rng.choice([self.branch, self.loop])(depth - 1, exits)
        return self.requirement() if self.one_in(10) else self.assignment()

    def result(self, type_):
        """Depends on each variable, so that a wrong one shows."""
        digest = "1"
        for _, name in self.variables:
            digest = f"mix({digest}, {name})"
        if type_ in FLOATS:
            return f"({type_}(int32({digest}) >> 16) * 0x1p-10)"
        return f"{type_}({digest})"

    def function(self, types, leaves):
        """The lines of a block that returns a value of each type."""

        def leave():
            return "return " + ", ".join(map(self.result, types))

        with self.scope(leaves, variables=[]):
            if self.one_in(4):
                return ["return " + ", ".join(self.expression(type_, 3) for type_ in types)]
            lines = [line for _ in range(self.rng.randint(1, 3)) for line in self.declaration()]
            for _ in range(self.rng.randint(0, 2)):
                lines += self.statement(2, [leave])
            return [*lines, leave()]
