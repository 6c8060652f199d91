"""Finds the C libraries that Python packages bring."""

import ctypes
from importlib import metadata


def load_library(package, name):
    """`name` is that of the file, up to its version."""
    (path,) = (file for file in metadata.files(package) if file.name.startswith(name))
    return ctypes.CDLL(str(path.locate()))
