"""Each way to install the package, in a fresh environment, with the sources gone."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FORMS = ["git", "folder", "wheel"]
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("PYTHON")},
    "CMAKE_BUILD_PARALLEL_LEVEL": str(len(os.sched_getaffinity(0))),
    "SKBUILD_BUILD_DIR": "build",
    # The kernels of ./dev's build serve again, so the compiler need not be optimised.
    "SKBUILD_CMAKE_BUILD_TYPE": "None",
    "CXXFLAGS": "-DNDEBUG",
    "SKBUILD_CMAKE_ARGS": f"-DOPKILN_KERNEL_CACHE={ROOT / 'build/opkiln-cache'}",
}


def run(*command, cwd=None, **environment):
    done = subprocess.run(
        command, cwd=cwd, env=ENVIRONMENT | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]
    return done.stdout


def commit_working_tree(repository):
    """Includes what is not committed yet, so that the test sees the code at hand."""
    git = ["git", f"--git-dir={repository}", f"--work-tree={ROOT}"]
    run("git", "init", "--bare", repository)
    run(*git, "add", "--all", cwd=ROOT)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, *identity, "commit", "--no-gpg-sign", "--no-verify", "--message=Snapshot", cwd=ROOT)


def keep_only_objects(build):
    """The next build configures afresh. Without its note of the last build's environment,
    scikit-build-core leaves the precompiled header, and with it the compiler's objects."""
    (build / "CMakeCache.txt").unlink()
    (build / ".skbuild-info.json").unlink()


@pytest.fixture(scope="module")
def installs(tmp_path_factory):
    """The first form builds from nothing in pip's clone, and the others reuse its objects."""
    homes = {form: tmp_path_factory.mktemp(form) / "an environment" for form in FORMS}
    for home in homes.values():
        run(sys.executable, "-m", "venv", home)

    def pip(form, *arguments, **options):
        run(homes[form] / "bin/python", "-m", "pip", *arguments, **options)

    work = tmp_path_factory.mktemp("work")
    commit_working_tree(work / "opkiln.git")
    pip("git", "install", "--no-clean", f"git+file://{work}/opkiln.git", TMPDIR=str(work))
    (clone,) = work.glob("pip-req-build-*")

    keep_only_objects(clone / "build")
    pip("folder", "install", ".", cwd=clone)

    keep_only_objects(clone / "build")
    pip("wheel", "wheel", "--no-deps", "--wheel-dir", work / "dist", clone)
    pip("wheel", "install", *work.glob("dist/*.whl"))
    shutil.rmtree(work)
    return homes


@pytest.fixture(params=FORMS)
def home(request, installs):
    return installs[request.param]


@pytest.fixture
def folder(tmp_path):
    shutil.copy(ROOT / "examples/jitter.json", tmp_path)
    return tmp_path


def test_the_manuals_example_runs(home, folder):
    manual = (ROOT / "docs/python.md").read_text()
    example = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    checks = (
        "import sys\n"
        "assert ok.__file__.startswith(sys.prefix)\n"
        "assert x.shape == (2, 3) and rows.tolist() == [[3, 4, 5], [9, 10, 11]]\n"
        "assert (buffer > 0).all() and 0 < abs(noisy - x).max() < 1\n"
        "assert ok.ops.random_normal(dtype='bfloat16').itemsize == 2\n"
    )
    python = home / "bin/python"
    run(python, "-c", example + checks, cwd=folder, OPKILN_CACHE_DIR=str(folder / "cache"))


def test_the_command_makes_a_library_that_python_loads(home, folder):
    assert "random_normal" in run(home / "bin/opkiln", "list")
    run(
        home / "bin/opkiln",
        "compile",
        "jitter.json",
        "--target=x86-64",
        "-o",
        "libj.so",
        cwd=folder,
    )
    program = "import opkiln; print(opkiln.load('libj.so').jitter([1.5], scale=0))"
    assert run(home / "bin/python", "-c", program, cwd=folder) == "[1.5]\n"


def test_a_kind_that_is_not_installed_is_named(installs):
    program = "import opkiln; opkiln.ops.random_normal(device='cuda')"
    with pytest.raises(AssertionError, match="kind is 'torch', which is not installed"):
        run(installs["wheel"] / "bin/python", "-c", program)


def test_type_stubs_are_installed(home):
    (package,) = home.glob("lib/*/site-packages/opkiln")
    assert (package / "py.typed").exists()
    assert "def take(a: Any, indices: Any" in (package / "ops.pyi").read_text()


@pytest.mark.parametrize(
    ("hidden", "package"),
    [
        ("CMAKE_DISABLE_FIND_PACKAGE_MLIR=ON", "libmlir-22-dev"),
        ("CMAKE_DISABLE_FIND_PACKAGE_nlohmann_json=ON", "nlohmann-json3-dev"),
        ("CMAKE_DISABLE_FIND_PACKAGE_Python=ON", "python3-dev"),
        ("CMAKE_IGNORE_PATH=/usr/include;/usr/local/include", "libdlpack-dev"),
        ("CMAKE_CXX_COMPILER=", "clang-22"),
    ],
)
def test_a_missing_system_package_is_named(tmp_path, hidden, package):
    command = ["cmake", "-S", ROOT, "-B", tmp_path, "-DOPKILN_BUILD_PYTHON=ON", f"-D{hidden}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0
    assert f"apt-get install {package}" in " ".join(done.stderr.split())
