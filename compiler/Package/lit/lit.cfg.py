"""Runs a user's .test files. `opkiln_add_tests` passes the parameters."""

import os

import lit.formats

config.name = "opkiln"
config.test_format = lit.formats.ShTest()
config.suffixes = [".test"]
config.excludes = ["Inputs"]
config.test_source_root = lit_config.params["tests"]
config.test_exec_root = lit_config.params["output"]
config.environment["PATH"] = lit_config.params["path"] + os.pathsep + os.environ["PATH"]
