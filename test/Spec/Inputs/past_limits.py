"""Prints why each oversized spec is refused, under a cap on processor time and on memory."""

import json
import resource
import subprocess
import sys
from pathlib import Path

MOST_SECONDS, MOST_BYTES = 20, 2**30


def spec(**keys):
    plain = {"name": "op", "summary": "", "outputs": {"out": "int64[n]"}, "body": "out[i] = 0"}
    return {"op.json": json.dumps(plain | keys)}


def module(text, body="out[i] = f(i)"):
    return spec(imports=["case"], body=body) | {"case.okl": text}


def function(*parts):
    return module("fn f(x) {\n" + "".join(parts) + "\nreturn x }")


def numbered(pattern, count):
    return "".join(pattern.format(n, n + 1) for n in range(count))


def nest(count, result):
    links = numbered("fn g{0}(x) {{ return " + result + " }}\n", count)
    return module(links + f"fn g{count}(x) {{ return x }}\nfn f(x) {{ return g0(x) }}")


VARIABLES = numbered("var v{0} = x\n", 1000)
CASES = {
    "file": spec(doc=" " * 2**20),
    "device": spec(imports=["case"]) | {"case.okl": Path("/dev/zero")},
    "json": {"op.json": "[" * 10**6},
    "brackets": function("(" * 10**6),
    "signs": function("-" * 10**6),
    "else if": function("if x > 0 {} else " * 50000),
    "rank": spec(outputs={"out": "int64[" + "n, " * 17 + "]"}),
    "shapes": function("let s = [x]\n", "let s = [s, s]\n" * 60),
    "terms": spec(outputs={"out": "int64[n" + " + n" * 10**5 + "]"}),
    "choices": spec(params={"p": {"enum": [f"c{n}" for n in range(10**5 // 2)]}}),
    "arguments": function("f(" + "x, " * 10**5 + ")"),
    "overloads": module(
        "".join(
            f"fn f({numbered('a{0}, ', n // 2)}b{': bool' * (n % 2)}) {{}}\n" for n in range(300)
        )
    ),
    "imports": module("import other\n" * 50000),
    "import depth": module("import m0") | {f"m{n}.okl": f"import m{n + 1}" for n in range(99)},
    "operator depth": spec(body="out = op0()")
    | {f"op{n}.json": spec(body=f"out = op{n + 1}()")["op.json"] for n in range(99)},
    "variants": spec(
        types={f"T{n}": "number" for n in range(60)},
        inputs={f"x{n}": f"T{n}[]" for n in range(60)},
    ),
    "optional": spec(inputs={f"x{n}": {"type": "int64[]", "optional": True} for n in range(60)}),
    "frame": spec(params={f"p{n}": {"type": "int"} for n in range(30000)}),
    "names": function(numbered("let v{0} = x\n", 50000)),
    "chain": function("return x" + " + x" * 20000),
    "calls": nest(1000, "g{1}(x)"),
    "doubling": nest(40, "g{1}(g{1}(x))"),
    "loops": function(VARIABLES, "for _ in x {}\n" * 50000),
    "closures": function(VARIABLES, "g(fn() {})\n" * 50000, "}\nfn g(_) { let x = 0"),
    "stages": module("fn main(out) {" + "out[i] = 0\n" * 256 + "}", body="main(out)"),
    "checks": function(numbered("require c{0}: x != {0}\n", 5000)),
    "long slice": function("var y = x\n", "y *= y\n" * 40000, "sharers(y)\nreached_the_end()"),
}


def set_caps():
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))


for name, files in CASES.items():
    folder = Path(sys.argv[1], name)
    folder.mkdir(parents=True)
    for file, text in files.items():
        if isinstance(text, Path):
            (folder / file).symlink_to(text)
        else:
            (folder / file).write_text(text)
    command = ["opkiln", "compile", folder / "op.json", "--emit", "ir"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=set_caps)
    assert done.returncode == 1, (name, done.returncode, done.stderr[:999])
    print(name, done.stderr.split("\n")[0].partition("error")[2], sep="", flush=True)
