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
@pytest.mark.parametrize("length", [0, 1, 2, 64, 65, 1023, 1024, 1025, 5000])
def test_lengths(everywhere, length, dtype):
    """Random bits overflow at once, so these sums wrap too."""
    a = random_bits((length,), dtype)
    assert_same_bits(everywhere("cumsum", a), a.cumsum(0, dtype))


def test_more_totals_than_a_tile_holds(everywhere):
    a = random_bits((1024 * 1025 + 1,), "int64")
    assert_same_bits(everywhere("cumsum", a), a.cumsum())


@dtypes
@pytest.mark.parametrize("shape", [(3, 4, 5), (2, 0, 3), (1, 1), (41, 3, 53)])
def test_every_axis(everywhere, shape, dtype):
    a = random_bits(shape, dtype)
    for axis in range(-len(shape), len(shape)):
        assert_same_bits(everywhere("cumsum", a, axis=axis), a.cumsum(axis, dtype))


def test_long_middle_axis(everywhere):
    a = random_bits((2, 2100, 3), "int32")
    assert_same_bits(everywhere("cumsum", a, axis=1), a.cumsum(1, np.int32))


def test_workspace(backend):
    a, out = random_bits((8 * 1024,), "int64"), allocate((8 * 1024,), "int64")
    with backend.session() as session:
        types = [Type.of(a), Type.of(out)]
        size = backend.operators["cumsum"].workspace_size(
            session.context, types, {}, session.device_type
        )
        assert size == 8 * 8

        with pytest.raises(CallError, match=f"{size}") as error:
            session.call("cumsum", [a, out], {}, workspace=allocate((size - 1,), "uint8"))
        assert error.value.status == abi.Status.WORKSPACE
        assert session.context.workspace_needed == size

        workspace = allocate((size,), "uint8")
        session.call("cumsum", [a, out], {}, workspace=workspace)
        session.fetch(out)
        session.fetch(workspace)
    assert_same_bits(out, a.cumsum())
    workspace[:] = FILLER
    assert (owner_of(workspace) == FILLER).all()
