"""JAX's ways to run a function: compiled, warm, and into memory that it has already."""

import os
from functools import partial

import jax
import jax.numpy as jnp

# Handing each call to another thread costs time on one core.
jax.config.update("jax_cpu_enable_async_dispatch", False)
# The other libraries need room on the GPU too.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

GENERATORS = ("threefry2x32", "rbg", "philox4x32")


def updating(function, state, *arrays):
    """A call that replaces `state` by function(state, *arrays), in the same memory."""
    compiled = jax.jit(function, donate_argnums=0, keep_unused=True)
    arrays = jax.device_put(arrays)

    def call():
        nonlocal state
        state = compiled(state, *arrays)
        return state

    return call


def reusing_output(function, *arrays):
    out = jnp.zeros_like(jax.eval_shape(function, *arrays))
    return updating(lambda _, *rest: function(*rest), out, *arrays)


def jitted(function, *arrays):
    return {
        ("JAX", "fresh"): partial(jax.jit(function), *jax.device_put(arrays)),
        ("JAX", "donated"): reusing_output(function, *arrays),
    }


def jitted_with_keys(function, *arrays, generators=GENERATORS):
    """The function takes a key first."""
    return {
        ("JAX", name): reusing_output(function, jax.random.key(1, impl=name), *arrays)
        for name in generators
    }


def in_64_bits(make_peers):
    """JAX narrows every array to 32 bits, unless it is told not to."""
    with jax.enable_x64(True):
        return {name: jax.enable_x64(True)(call) for name, call in make_peers().items()}
