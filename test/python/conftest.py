"""Tests the package in the build tree. Set OPKILN_BUILD to use another than build/."""

import ctypes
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
sys.path.append(str(ROOT / "test/e2e"))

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
        patch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path_factory.mktemp("inductor")))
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


@pytest.fixture(scope="session")
def roles(private_cache):
    """Operators with optional inputs, counts and updated outputs."""
    import opkiln as ok

    names = ("shifted_rows", "descend")
    return ok.compile(*(ROOT / f"test/e2e/specs/{name}.json" for name in names), targets="x86-64")


@pytest.fixture(scope="session")
def registered(mine, roles):
    """Namespaces of torch.ops: `mine`, `roles` and `examples`."""
    import opkiln as ok
    import opkiln.torch
    import torch

    names = ("dropout", "rotary_embedding", "stencil")
    examples = ok.compile(*(ROOT / f"examples/{name}.json" for name in names), targets="x86-64")
    for namespace, library in {"mine": mine, "roles": roles, "examples": examples}.items():
        opkiln.torch.register(library, namespace)
    return torch.ops


@pytest.fixture(scope="session")
def drivers():
    """The stand-in CUDA driver, for each of two devices."""
    from harness.cuda import Driver

    try:
        ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
    except OSError:
        return [Driver(BUILD / "lib/cuda-sim/libcuda.so.1", device) for device in (0, 1)]
    pytest.skip("the real CUDA driver is already loaded")


@pytest.fixture(scope="session")
def simulated(private_cache):
    """Operators with kernels for the stand-in driver."""
    import opkiln as ok

    return ok.compile("cumsum", "random_normal", "take", targets=["cuda-sim", "x86-64"])
