"""Runs the lit tests of a build directory: lit test -D build=build."""

import os
import shutil
from pathlib import Path

import lit.formats

source = Path(__file__).resolve().parent
build = Path(lit_config.params.get("build", source.parent / "build")).resolve()

config.name = "opkiln"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source)
config.test_exec_root = str(build / "test")
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), "/usr/lib/llvm-22/bin", os.environ["PATH"]]
)
config.environment["OPKILN_KERNEL_CACHE"] = str(build / "opkiln-cache")
config.substitutions.append(("%specs", str(source.parent / "specs")))
config.substitutions.append(("%examples", str(source.parent / "examples")))
config.substitutions.append(("%strict", "-Wall -Wextra -Wpedantic -Werror"))
config.substitutions.append(("%qemu", "qemu-aarch64 -L /usr/aarch64-linux-gnu"))
config.substitutions.append(("%build", str(build)))

if shutil.which("ptxas"):
    config.available_features.add("ptxas")
if shutil.which("qemu-aarch64") and shutil.which("aarch64-linux-gnu-g++"):
    config.available_features.add("aarch64")
if (build / "lib/libopkiln_lint.so").exists():
    config.available_features.add("lint-plugin")
if (build / "bin/fuzz-parsers").exists():
    config.available_features.add("fuzzers")
