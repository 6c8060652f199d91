"""cumsum against NumPy. It is the test of tiles, launch plans and the workspace."""

import numpy as np
import pytest
from cases import random_bits
from harness import abi
from harness.backends import FILLER, allocate, owner_of
from harness.dtypes import assert_same_bits
from harness.library import CallError, Type

dtypes = pytest.mark.parametrize("dtype", ["int32", "int64"])


@dtypes
@pytest.mark.parametrize("length", [0, 1, 2, 32, 33, 1023, 1024, 1025, 4097, 33000])
def test_lengths(everywhere, length, dtype):
    """Random bits overflow at once, so these sums wrap too."""
    a = random_bits((length,), dtype)
    assert_same_bits(everywhere("cumsum", a), a.cumsum(0, dtype))


def test_more_totals_than_a_chunk_holds(cpu):
    a = np.broadcast_to(np.int32(3), (32768 * 1025,))
    assert_same_bits(cpu("cumsum", a), a.cumsum(0, np.int32))


@dtypes
@pytest.mark.parametrize("shape", [(3, 4, 5), (2, 0, 3), (1, 1), (41, 3, 53)])
def test_every_axis(everywhere, shape, dtype):
    a = random_bits(shape, dtype)
    for axis in range(-len(shape), len(shape)):
        assert_same_bits(everywhere("cumsum", a, axis=axis), a.cumsum(axis, dtype))


@pytest.mark.parametrize("shape", [(2, 4200, 3), (64, 1100, 1), (1, 40, 1030)])
def test_long_middle_axis(everywhere, shape):
    a = random_bits(shape, "int32")
    assert_same_bits(everywhere("cumsum", a, axis=1), a.cumsum(1, np.int32))


def test_workspace(backend):
    """A CPU needs one only for a line that its threads share."""
    shape, tiles = ((8, 1024), 8) if backend.driver else ((1, 1 << 22), 128)
    a, out = np.broadcast_to(np.int64(3), shape), allocate(shape, "int64")
    params = {"axis": 1}
    with backend.session() as session:
        types = [Type.of(a), Type.of(out)]
        size = backend.operators["cumsum"].workspace_size(
            session.context, types, params, session.device_type
        )
        assert size == 8 * tiles

        with pytest.raises(CallError, match=f"{size}") as error:
            session.call("cumsum", [a, out], params, workspace=allocate((size - 1,), "uint8"))
        assert error.value.status == abi.Status.WORKSPACE
        assert session.context.workspace_needed == size

        workspace = allocate((size,), "uint8")
        session.call("cumsum", [a, out], params, workspace=workspace)
        session.fetch(out)
        session.fetch(workspace)
    assert_same_bits(out, a.cumsum(1))
    workspace[:] = FILLER
    assert (owner_of(workspace) == FILLER).all()
