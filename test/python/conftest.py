"""Tests the package in the build tree. Set OPKILN_BUILD to use another than build/."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("OPKILN_BUILD", ROOT / "build")).resolve()
sys.path.insert(0, str(BUILD / "python"))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=300)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPKILN_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PYTHONPATH", str(BUILD / "python"))
        yield


@pytest.fixture(scope="session")
def mine(private_cache):
    """Operators with what the library's lack: several outputs, awkward names and text."""
    import opkiln as ok

    return ok.compile(*sorted(Path(__file__).parent.glob("specs/*.json")), targets="x86-64")


@pytest.fixture(scope="session")
def run_python():
    """Runs a program in a new process, and returns what it prints."""

    def run(program, **environment):
        done = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(program)],
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run
