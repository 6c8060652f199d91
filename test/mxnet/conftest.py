"""Runs the library beside Apache MXNet 1.9.1, in the environment that `./dev mxnet` makes."""

import os
import sys
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("OPKILN_BUILD", ROOT / "build"))
sys.path.insert(0, str(ROOT / "test/e2e"))
# The harness takes byte_bounds from where NumPy 2 keeps it.
sys.modules["numpy.lib.array_utils"] = np


@pytest.fixture(scope="session")
def ours():
    from harness import backends, library

    return backends.Backend(library.load(BUILD / "lib/libopkiln_ops.so"), None)


@pytest.fixture(autouse=True)
def seed_mxnet():
    mx.random.seed(1)
