"""Runs the examples of the pages on Python and PyTorch."""

import re

import pytest


@pytest.mark.parametrize("page", ["python.md", "pytorch.md"])
def test_examples(root, run_python, monkeypatch, page):
    examples = re.findall(r"```python\n(.*?)```", (root / "docs" / page).read_text(), re.DOTALL)
    assert len(examples) >= 2
    monkeypatch.chdir(root / "examples")
    # What torchrun sets, for one process on any free port.
    group = {"RANK": "0", "WORLD_SIZE": "1", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0"}
    program = "\n".join([*examples, "print('done')"])
    assert run_python(program, GLOO_SOCKET_IFNAME="lo", **group).endswith("done")
