"""Rows that only a fusing compiler does in one pass, so their peer is jitted JAX."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from harness.backends import allocate
from harness.dtypes import widen
from scipy import stats
from workloads import COUNT, Workload

# Handing each call to another thread costs time on one core.
jax.config.update("jax_cpu_enable_async_dispatch", False)


def jitted(function, *arrays, label=""):
    """The call with a fresh output, and with the memory of its last output."""
    arrays = [jnp.asarray(array) for array in arrays]
    fresh = jax.jit(function)
    reusing = jax.jit(lambda _, *rest: function(*rest), donate_argnums=0, keep_unused=True)
    out = fresh(*arrays)

    def reuse():
        nonlocal out
        out = reusing(out, *arrays).block_until_ready()

    return {
        ("JAX", f"{label}fresh"): lambda: fresh(*arrays).block_until_ready(),
        ("JAX", f"{label}donated"): reuse,
    }


def jitted_with_keys(function, *arrays):
    peers = {}
    for generator in ("threefry2x32", "rbg"):
        key = jax.random.key(1, impl=generator)
        peers |= jitted(function, key, *arrays, label=f"{generator}, ")
    return peers


def uniform_input(shape, seed=1):
    return np.random.default_rng(seed).random(out=allocate(shape, "float32"), dtype=np.float32)


def unigram(dtype):
    rng = np.random.default_rng(1)
    chance, alias = uniform_input((COUNT,), seed=2), rng.integers(COUNT, size=COUNT, dtype=np.int32)
    threshold = (chance * -float(np.iinfo(dtype).min)).astype(dtype)

    def in_jax(key, chance, alias):
        for_slot, for_coin = jax.random.split(key)
        slot = jax.random.randint(for_slot, (COUNT,), 0, COUNT)
        kept, other = (t.at[slot].get(mode="promise_in_bounds") for t in (chance, alias))
        return jnp.where(jax.random.uniform(for_coin, (COUNT,)) < kept, slot, other)

    def check(classes):
        law = chance + np.bincount(alias, 1 - chance, COUNT)
        counts = np.bincount(classes, minlength=COUNT)
        # Classes of about the same probability share a cell.
        cells = np.argsort(law).reshape(1024, -1)
        assert stats.chisquare(counts[cells].sum(1), law[cells].sum(1)).pvalue > 1e-6

    title, out = f"unigram_candidates, 2^20 {dtype} thresholds", allocate((COUNT,), "int32")
    peers = jitted_with_keys(in_jax, chance, alias)
    return Workload(title, "unigram_candidates", {}, (threshold, alias), out, check, peers)


def exact(title, operator, params, inputs, in_jax):
    expected = np.asarray(in_jax(*inputs))
    check = partial(np.testing.assert_allclose, desired=expected, atol=1e-6)
    out = allocate(expected.shape, "float32")
    return Workload(title, operator, params, inputs, out, check, jitted(in_jax, *inputs))


def rotary():
    def in_jax(x, cos, sin):
        first, second = jnp.split(x, 2, axis=-1)
        cos, sin = cos[:, None], sin[:, None]
        return jnp.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)

    inputs = (uniform_input((2, 256, 16, 128)), *(uniform_input((256, 64), s) for s in (2, 3)))
    title = "rotary_embedding, 2 x 256 x 16 x 128, float32"
    return exact(title, "rotary_embedding", {}, inputs, in_jax)


def stencil():
    def in_jax(x):
        return 0.3 * x[:-2] + 0.5 * x[1:-1] + 0.2 * x[2:]

    params = {"left": 0.3, "middle": 0.5, "right": 0.2}
    return exact("stencil, float32", "stencil", params, (uniform_input((COUNT + 2,)),), in_jax)


def stochastic_round():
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


FUSIONS = {
    "unigram": partial(unigram, "int32"),
    "unigram64": partial(unigram, "int64"),
    "rotary": rotary,
    "stencil": stencil,
    "rounding": stochastic_round,
}
