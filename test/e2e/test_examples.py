"""The operators of examples/ against NumPy."""

import numpy as np
import pytest
from harness.dtypes import FLOATS, assert_same_bits, bits_of, cast, widen


def normal(shape, dtype, seed=0):
    return cast(np.random.default_rng(seed).standard_normal(shape), dtype)


def computed(array, dtype):
    """The values in the type that a body computes in."""
    return widen(array).astype("float64" if dtype == "float64" else "float32")


@pytest.mark.parametrize("dtype", FLOATS)
def test_dropout(everywhere, dtype):
    x = normal((7, 1001), dtype)
    dropped = everywhere("random_uniform", shape=x.shape, seed=4) < np.float32(0.3)
    expected = np.where(dropped, 0, computed(x, dtype) * (1 / (1 - 0.3)))
    assert_same_bits(everywhere("dropout", x, p=0.3, seed=4), cast(expected, dtype))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(3, 1, 2), (2, 3, 5, 4, 70), (9, 2, 128), (2, 3, 0)])
def test_rotary_embedding(everywhere, dtype, shape):
    x = normal(shape, dtype)
    angles = np.random.default_rng(1).uniform(0, 7, (shape[-3], shape[-1] // 2))
    tables = [cast(f(angles), dtype) for f in (np.cos, np.sin)]
    cos, sin = (computed(table, dtype)[:, None] for table in tables)
    first, second = np.split(computed(x, dtype), 2, axis=-1)
    expected = np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)
    assert_same_bits(everywhere("rotary_embedding", x, *tables), cast(expected, dtype))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(2,), (3,), (5001,), (3, 4, 67)])
def test_stencil(everywhere, dtype, shape):
    x = normal(shape, dtype)
    wide = computed(x, dtype)
    expected = 0.3 * wide[..., :-2] + 0.5 * wide[..., 1:-1] + 0.2 * wide[..., 2:]
    actual = everywhere("stencil", x, left=0.3, middle=0.5, right=0.2)
    assert_same_bits(actual, cast(expected, dtype))


def test_stochastic_round_picks_a_neighbour(everywhere):
    x = normal(5001, "float32")
    toward_zero = x.view(np.uint32) >> 16
    steps = bits_of(everywhere("stochastic_round", x)) - toward_zero
    assert set(steps.tolist()) == {0, 1}


@pytest.mark.parametrize("value", [1 + 2**-9, -3 - 0.9 * 2**-6, 2**-135])
def test_stochastic_round_keeps_the_mean(everywhere, value):
    rounded = widen(everywhere("stochastic_round", np.full(100_000, value, np.float32)))
    rounded = rounded.astype(np.float64)
    assert abs(rounded.mean() - np.float32(value)) < 5 * rounded.std() / np.sqrt(rounded.size)


def test_stochastic_round_keeps_special_values(everywhere):
    # The NaNs have their payloads where the noise is added.
    words = [0x7F800000, 0xFF800000, 0x7F800001, 0xFFFFFFFF, 0x80000000, 0x7F7F0000]
    x = np.tile(np.array(words, np.uint32), 100).view(np.float32)
    expected = np.tile([np.inf, -np.inf, np.nan, np.nan, -0.0, x[5]], 100)
    assert_same_bits(everywhere("stochastic_round", x), cast(expected, "bfloat16"))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (2, 150, 7), (3, 1000), (5000,)])
def test_softmax(everywhere, dtype, shape):
    x = normal(shape, dtype) + 1000
    weights = np.exp(x.astype(np.float64) - 1000)
    expected = weights / weights.sum(-1, keepdims=True)
    np.testing.assert_allclose(everywhere("softmax", x), expected, rtol=8 * np.finfo(dtype).eps)
