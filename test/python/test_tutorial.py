"""Follows a page: saves its files, runs its commands, and compares what they print."""

import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

BLOCK = re.compile(r"(?:Save this as `([\w.]+)`:\n\n)?```(\w*)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize("page", ["tutorial.md", "cli.md"])
def test_transcript(root, build, tmp_path, page):
    script, transcript = ["set -e"], ""
    for name, language, text in BLOCK.findall((root / "docs" / page).read_text()):
        if name:
            script.append(f"printf %s {shlex.quote(text)} > {name}")
            continue
        if language == "text":
            continue
        assert language == "console", f"nothing would run this block:\n{text}"
        transcript += text
        for command in re.findall(r"^\$ (.*)", text, re.MULTILINE):
            script += [f"echo {shlex.quote(f'$ {command}')}", command]
    assert "$ opkiln run" in transcript

    path = os.pathsep.join(
        [str(Path(sys.executable).parent), str(build / "bin"), os.environ["PATH"]]
    )
    done = subprocess.run(
        ["bash", "-c", "\n".join(script)],
        cwd=tmp_path,
        env={**os.environ, "OPKILN": str(build), "PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout
    checker, flags = doctest.OutputChecker(), doctest.ELLIPSIS | doctest.REPORT_UDIFF
    assert checker.check_output(transcript, done.stdout, flags), checker.output_difference(
        doctest.Example("", transcript), done.stdout, flags
    )
