"""A script imports this first. It sets up the allocator, and the paths of our own modules."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = ROOT / "build/lib/libopkiln_test_ops.so"
sys.path += [str(ROOT / "test/e2e"), str(ROOT / "build/python")]

# Every library then gets huge pages, and keeps the memory that it frees, so a peer that must
# allocate pays for no page faults. glibc reads this only when a process starts.
ALLOCATOR = f"glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold={1 << 40}"
if "GLIBC_TUNABLES" not in os.environ:
    os.execve(sys.executable, sys.orig_argv, os.environ | {"GLIBC_TUNABLES": ALLOCATOR})
