"""examples/word2vec.py, on a licence that every Debian system has."""

import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

TEXT = Path("/usr/share/common-licenses/GPL-3")


@pytest.fixture
def train(root):
    def run(*arguments):
        command = [sys.executable, root / "examples/word2vec.py", *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=300)

    return run


def test_the_loss_falls_however_the_text_is_saved(train, tmp_path):
    done = train(TEXT, "--epochs", "8", "--similar", "Source")
    assert done.returncode == 0, done.stderr
    losses = [float(loss) for loss in re.findall(r"epoch \d: loss (\S+)", done.stdout)]
    assert len(losses) == 8 and losses[-1] < 0.8 * losses[0]
    assert all(later < earlier for earlier, later in pairwise(losses[:3]))
    assert "epoch 8: " in done.stderr and "%|" in done.stderr
    assert re.search(r"^Source: \w+(, \w+){4}$", done.stdout, re.MULTILINE)

    saved = tmp_path / "a licénce.txt"
    saved.write_text(TEXT.read_text().replace("  ", "\t"), encoding="utf-8-sig", newline="\r\n")
    assert train(saved, "--epochs", "8", "--similar", "Source").stdout == done.stdout


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (None, "No such file"),
        ("été".encode("utf-16"), "as UTF-8 text"),
        (b"too few words", "under two words that occur 5 times"),
        (b"a b " * 5, "'absent' occurs under 5 times"),
    ],
)
def test_a_bad_text_is_named(train, tmp_path, contents, message):
    if contents:
        (tmp_path / "text").write_bytes(contents)
    done = train(tmp_path / "text", "--similar", "absent")
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr
