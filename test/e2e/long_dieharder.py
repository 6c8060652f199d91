"""dieharder on the words that lie along each field of the counter, and along the seed.

The words come from Random123, which can step through any field at full speed. test_philox.py
holds the kernels to the same words.
"""

import contextlib
import itertools
import re
import subprocess
import tempfile

import numpy as np
import pytest
from test_philox import philox  # noqa: F401

BATCH = 2**14
ZEROS = np.zeros(BATCH, np.uint64)
# Each gives a block of words for each of the next steps.
DIRECTIONS = {
    "blocks": lambda words, steps: words(0, 0, steps),
    "attempts": lambda words, steps: words(0, 0, steps >> 20, steps % 2**20),
    "offsets": lambda words, steps: words(0, steps, ZEROS),
    "seeds": lambda words, steps: words(int(steps[0]), 0, ZEROS, seed_step=1),
}
# Those that `dieharder -l` rates as good, with a tuple size where one is needed.
TESTS = [*range(5), *range(8, 14), 15, 16, 17, 100, 101, 102, *range(200, 210)]
TUPLE_SIZES = {200: 4, 201: 3, 202: 5, 203: 3}


def verdicts(test, next_words):
    """PASSED, WEAK or FAILED for each statistic, and the report."""
    command = ["dieharder", "-g", "200", "-d", str(test), "-n", str(TUPLE_SIZES.get(test, 0))]
    with tempfile.TemporaryFile("w+") as output:
        with (
            contextlib.suppress(BrokenPipeError),
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output) as process,
        ):
            for start in itertools.count(0, BATCH):
                steps = np.arange(start, start + BATCH, dtype=np.uint64)
                process.stdin.write(next_words(steps).astype(np.uint32).tobytes())
        output.seek(0)
        report = output.read()
    return re.findall("PASSED|WEAK|FAILED", report), report


@pytest.mark.parametrize("test", TESTS, ids="d{:03}".format)
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_dieharder(philox, direction, test):  # noqa: F811
    found, report = verdicts(test, lambda steps: DIRECTIONS[direction](philox, steps))
    print(report)
    assert found, report
    assert "FAILED" not in found, report


def test_dieharder_rejects_a_plain_product():
    found, report = verdicts(100, lambda steps: steps * 0x9E3779B97F4A7C15 >> 32)
    assert "FAILED" in found, report
