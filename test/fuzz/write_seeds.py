"""Fills FOLDER/spec, FOLDER/module and FOLDER/npy with inputs for the fuzzers to start from."""

import itertools
import re
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
# A longer input takes longer to load, and few of its mutations are new.
MOST_BYTES = 2000
PART = re.compile(r"^(?://|#)--- \S+\.(?:json|okl)\n(.*?)(?=^(?://|#)--- |\Z)", re.M | re.S)


def sources():
    for test in sorted(ROOT.glob("test/*/*.test")):
        yield from PART.findall(test.read_text())
    for pattern in ["examples/*.json", "test/e2e/specs/*.json"]:
        yield from (path.read_text() for path in sorted(ROOT.glob(pattern)))


def main(folder):
    for kind in ["spec", "module", "npy"]:
        (folder / kind).mkdir(parents=True, exist_ok=True)
    for number, source in enumerate(sources()):
        text = re.sub(r"^//.*\n", "", source, flags=re.M).strip()
        if len(text) <= MOST_BYTES:
            (folder / ("spec" if text.startswith("{") else "module") / str(number)).write_text(text)
    arrays = itertools.product(["?", "i1", ">i4", "f2", ">f8"], [(), (0, 2), (2, 3)], "CF")
    for number, (dtype, shape, order) in enumerate(arrays):
        with (folder / "npy" / str(number)).open("wb") as file:
            np.lib.format.write_array(file, np.ones(shape, dtype, order), (1 + number % 3, 0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
