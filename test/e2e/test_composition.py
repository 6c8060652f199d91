"""A composite gives the bits of its parts called in turn."""

import numpy as np
import pytest
from harness import abi
from harness.backends import allocate
from harness.dtypes import assert_same_bits, widen


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize("shape", [(5,), (0, 3), (3, 7, 33), (2, 2100)])
def test_parts_called_in_turn(backend, dtype, shape):
    table = backend("random_uniform", shape=(100,), dtype=dtype)
    rng = abi.Rng(seed=7, offset=11)
    slots = backend("random_randint", low=0, high=100, shape=shape, dtype="int64", rng=rng)
    noise = backend("random_normal", scale=3, shape=shape[:-1], dtype=dtype, rng=rng)
    terms = backend("random_randint", low=0, high=2**40, shape=shape, dtype="int64", rng=rng)
    picked, added = (widen(x).astype(np.float32) for x in (table[slots], noise))

    own_rng = abi.Rng(seed=7, offset=11)
    outputs = [allocate(shape, "float32"), allocate(shape, "int64")]
    mixed, sums = backend("composite", table, out=outputs, rng=own_rng)
    assert_same_bits(mixed, picked + added[..., None])
    assert_same_bits(sums, terms.cumsum(-1))
    assert own_rng.offset == rng.offset
