"""one_hot against NumPy."""

import numpy as np
import pytest
from harness.dtypes import FLOATS, INTEGERS, assert_same_bits, cast
from harness.library import CallError


@pytest.mark.parametrize("dtype", [*FLOATS, *INTEGERS])
@pytest.mark.parametrize(("shape", "depth"), [((), 3), ((0, 2), 4), ((5,), 0), ((7, 9), 67)])
def test_rows(everywhere, dtype, shape, depth):
    indices = np.asarray(np.random.default_rng(0).integers(-2, depth + 2, shape))
    rows = everywhere("one_hot", indices, depth=depth, on_value=7, off_value=2, dtype=dtype)
    expected = np.where(indices[..., None] == np.arange(depth), 7, 2)
    assert_same_bits(rows, cast(expected, dtype))


def test_float_indices_truncate(everywhere):
    rows = everywhere("one_hot", np.array([-0.9, 1.9, -1, 1e30], np.float32), depth=2)
    assert rows.tolist() == [[1, 0], [0, 1], [0, 0], [0, 0]]


@pytest.mark.parametrize("depth", [0, 3])
def test_index_must_be_finite(everywhere, depth):
    with pytest.raises(CallError, match=r"indices\[1\] is nan, but an index must be finite"):
        everywhere("one_hot", np.array([0, np.nan]), depth=depth)


@pytest.mark.parametrize(
    ("dtype", "value"), [("int32", 0.5), ("uint8", -1), ("int64", 2.0**63), ("float16", 1e5)]
)
@pytest.mark.parametrize("name", ["on_value", "off_value"])
def test_values_must_fit(everywhere, name, dtype, value):
    with pytest.raises(CallError, match=f"{name} is .*, which the dtype of 'out' cannot hold"):
        everywhere("one_hot", np.array([0]), depth=2, dtype=dtype, **{name: value})
