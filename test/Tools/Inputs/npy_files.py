"""Copies good .npy files through `opkiln run`, and prints why it refuses bad ones."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np

SOURCE = Path("données [1].npy")


def saved(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, np.asarray(array), version)
    return stream.getvalue()


def copy(contents):
    SOURCE.write_bytes(contents)
    command = ["opkiln", "run", sys.argv[1], f"x={SOURCE}", "-o", "out.npy", "--device=interpreter"]
    return subprocess.run(command, capture_output=True, text=True)


cube = np.arange(24).reshape(2, 3, 4) - 5
good = [(cube.astype(code), None) for code in ["?", "i1", "u1", "i4", "i8", "f2", "f4", "f8"]]
good += [(cube, (2, 0)), (cube, (3, 0)), (np.asfortranarray(cube), None), (cube[0, 0], None)]
good += [(cube.astype(">f4"), None), (np.array(2.5), None), (np.zeros((3, 0, 2)), None)]
for array, version in good:
    assert copy(saved(array, version)).stderr == ""
    expected = array.astype(array.dtype.newbyteorder("="))
    np.testing.assert_array_equal(np.load("out.npy"), expected, strict=True)

np.savez("archive.npz", cube)
plain = saved(np.arange(6).reshape(2, 3))
bad = {
    "complex": saved([1j]),
    "int16": saved(np.int16(1)),
    "objects": saved([None]),
    "records": saved(np.zeros(2, [("shape", "f4")])),
    "npz": Path("archive.npz").read_bytes(),
    "text": b"1,2,3\n",
    "nothing": b"",
    "version": plain.replace(b"NUMPY\x01", b"NUMPY\x04"),
    "cut header": plain[:40],
    "cut data": plain[:-1],
    "two arrays": plain * 2,
    "no shape": plain.replace(b"shape", b"sizes"),
    "negative size": plain.replace(b"(2, 3)", b"(2,-3)"),
    "rank 17": saved(np.zeros([1] * 17)),
}
for name, contents in bad.items():
    done = copy(contents)
    assert done.returncode == 1
    print(name, done.stderr.removeprefix(f"error: 'x': cannot read '{SOURCE}'"), sep="", end="")
