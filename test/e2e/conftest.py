"""Chooses the library and the back ends that the tests run on."""

import ctypes
import functools
import hashlib
import json
import subprocess
from pathlib import Path

import pytest
from harness import cuda, library
from harness.backends import CPU_FEATURES, Backend, Everywhere, missing_features
from harness.emulator import EmulatedBackend

ROOT = Path(__file__).resolve().parents[2]
CHECKSUMS = Path(__file__).with_name("checksums.json")


def pytest_addoption(parser):
    parser.addoption(
        "--device",
        choices=["cuda"],
        help="compare the first real GPU with the CPU, in place of every CPU target and cuda-sim",
    )
    parser.addoption(
        "--backends", help="for a library with fewer targets, such as x86-64-v3,cuda-sim"
    )
    parser.addoption("--build", type=Path, default=ROOT / "build", help="the build directory")
    parser.addoption("--library", type=Path, help="default: BUILD/lib/libopkiln_test_ops.so")
    parser.addoption("--emulate", help="the command of the back end 'emulated': see emulated/")
    parser.addoption("--golden-only", action="store_true", help="run only what has a checksum")
    parser.addoption("--update-checksums", action="store_true", help="rewrite checksums.json")


def backend_names(config):
    """The processors, then one GPU."""
    if config.option.backends:
        return config.option.backends.split(",")
    return ["cpu", "cuda"] if config.option.device else [*CPU_FEATURES, "cuda-sim"]


def pytest_generate_tests(metafunc):
    *processors, gpu = backend_names(metafunc.config)
    for fixture, names in {"backend": [*processors, gpu], "cpu": processors, "gpu": [gpu]}.items():
        if fixture in metafunc.fixturenames:
            metafunc.parametrize(fixture, names, indirect=True)


def pytest_collection_modifyitems(config, items):
    if config.option.golden_only:
        items[:] = [item for item in items if "golden" in item.fixturenames]


@pytest.fixture(scope="session")
def shared_library(pytestconfig):
    option = pytestconfig.option
    path = option.library or option.build / "lib/libopkiln_test_ops.so"
    return ctypes.CDLL(str(path.resolve()))


@pytest.fixture(scope="session")
def operators(shared_library):
    return library.load(shared_library._name)


@pytest.fixture(scope="session")
def open_backend(pytestconfig, operators):
    @functools.cache
    def open_by_name(name):
        if missing := missing_features(name):
            pytest.skip(f"{name} needs {', '.join(sorted(missing))}, which this processor lacks")
        if name == "cuda":
            return Backend(operators, None, cuda.Driver("libcuda.so.1"))
        if name == "cuda-sim":
            stand_in = pytestconfig.option.build.resolve() / "lib/cuda-sim/libcuda.so.1"
            return Backend(operators, name, cuda.Driver(stand_in))
        if name == "emulated":
            return EmulatedBackend(operators, pytestconfig.option.emulate)
        return Backend(operators, None if name == "cpu" else name)

    return open_by_name


@pytest.fixture
def backend(request, open_backend):
    return open_backend(request.param)


@pytest.fixture
def cpu(request, open_backend):
    return open_backend(request.param)


@pytest.fixture
def gpu(request, open_backend):
    return open_backend(request.param)


@pytest.fixture(scope="session")
def everywhere(pytestconfig, open_backend):
    """Leaves out the targets that the tests which take `backend` report as skipped."""
    names = [name for name in backend_names(pytestconfig) if not missing_features(name)]
    return Everywhere([open_backend(name) for name in names])


@pytest.fixture(scope="session")
def fastest(pytestconfig, open_backend):
    """For large samples. Other tests show that every back end gives its bits."""
    return open_backend(pytestconfig.option.device or "cpu")


@pytest.fixture(scope="session")
def golden(request):
    """Requires an array to have the checksum that is stored under a key.

    An update stores the first array of each key, and so still compares the others with it.
    """
    stored = json.loads(CHECKSUMS.read_text())
    updating = request.config.option.update_checksums
    expected = {} if updating else stored

    def check(key, array):
        checksum = hashlib.sha256(array.tobytes()).hexdigest()[:16]
        assert checksum == (expected.setdefault(key, checksum) if updating else expected[key]), key

    yield check
    if updating and not request.session.testsfailed:
        CHECKSUMS.write_text(json.dumps(stored | expected, indent=2) + "\n")


@pytest.fixture(scope="session")
def opkiln(pytestconfig):
    """Runs the `opkiln` command and returns what it prints."""
    tool = pytestconfig.option.build / "bin/opkiln"
    if pytestconfig.option.device and not tool.exists():
        pytest.skip("needs the opkiln command")

    def run(*arguments):
        done = subprocess.run(
            [tool, *map(str, arguments)], capture_output=True, text=True, timeout=300
        )
        if done.returncode != 0:
            raise subprocess.SubprocessError(done.stdout + done.stderr)
        return done.stdout

    return run
