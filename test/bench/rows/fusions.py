"""Rows that only a fusing compiler does in one pass, so their peer is jitted JAX."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from harness.backends import allocate
from harness.dtypes import widen
from jax_peers import jitted, jitted_with_keys
from scipy import stats
from workload import COUNT, Workload, uniform_input


def exact(title, operator, params, inputs, in_jax):
    expected = np.asarray(in_jax(*inputs))
    check = partial(np.testing.assert_allclose, desired=expected, atol=1e-6)
    out = allocate(expected.shape, "float32")
    return Workload(title, operator, params, inputs, out, check, jitted(in_jax, *inputs))


def rotary(device):
    def in_jax(x, cos, sin):
        first, second = jnp.split(x, 2, axis=-1)
        cos, sin = cos[:, None], sin[:, None]
        return jnp.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)

    inputs = (uniform_input((2, 256, 16, 128)), *(uniform_input((256, 64), s) for s in (2, 3)))
    title = "rotary_embedding, 2 x 256 x 16 x 128"
    return exact(title, "rotary_embedding", {}, inputs, in_jax)


def stencil(device):
    def in_jax(x):
        return 0.3 * x[:-2] + 0.5 * x[1:-1] + 0.2 * x[2:]

    params = {"left": 0.3, "middle": 0.5, "right": 0.2}
    return exact("stencil", "stencil", params, (uniform_input((COUNT + 2,)),), in_jax)


def stochastic_round(device):
    x = uniform_input((COUNT,))

    def in_jax(key, x):
        noisy = x.view(jnp.uint32) + jax.random.bits(key, x.shape, jnp.uint16)
        rounded = (noisy >> 16).astype(jnp.uint16).view(jnp.bfloat16)
        return jnp.where(jnp.isfinite(x), rounded, x.astype(jnp.bfloat16))

    def check(rounded):
        errors = widen(rounded).astype(np.float64) - x
        assert (abs(errors) <= x * 2**-7).all()
        assert stats.ttest_1samp(errors, 0).pvalue > 1e-6

    title, out = "stochastic_round, float32 to bfloat16", allocate((COUNT,), "bfloat16")
    return Workload(title, "stochastic_round", {}, (x,), out, check, jitted_with_keys(in_jax, x))


ROWS = {
    "rotary": rotary,
    "stencil": stencil,
    "rounding": stochastic_round,
}
