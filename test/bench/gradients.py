"""Rows for take_backward, timed for each element of the gradient."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import torch
from fusions import jitted, uniform_input
from harness.backends import allocate
from workloads import Workload


def take_backward(title, shape, indices, req):
    grad = uniform_input((indices.size, shape[1]))
    out = allocate(shape, "float32")
    out[...] = 0
    rows, compact = np.unique(indices, return_inverse=True)
    expected = np.zeros((rows.size, shape[1]))
    np.add.at(expected, compact, grad)

    def check(sums):
        np.testing.assert_allclose(sums[rows], expected, rtol=1e-5)

    source, picks, target = map(torch.from_numpy, (grad, indices, out))

    def in_torch():
        (target.zero_() if req == "write" else target).index_add_(0, picks, source)

    def in_numpy():
        if req == "write":
            out.fill(0)
        np.add.at(out, indices, grad)

    peers = {("PyTorch", "index_add_"): in_torch, ("NumPy", "add.at"): in_numpy}
    if req == "write":
        peers |= jitted(lambda g, i: jnp.zeros(shape).at[i].add(g), grad, indices)
    else:
        peers["JAX", "donated"] = add_in_jax(shape, grad, indices)
    inputs = (grad, indices)
    return Workload(title, "take_backward", {"req": req}, inputs, out, check, peers, grad.size)


def add_in_jax(shape, *arrays):
    table, arrays = jnp.zeros(shape), [jnp.asarray(array) for array in arrays]
    add = jax.jit(lambda sums, grad, indices: sums.at[indices].add(grad), donate_argnums=0)

    def call():
        nonlocal table
        table = add(table, *arrays).block_until_ready()

    return call


GRADIENTS = {
    "backward": partial(
        take_backward,
        "take_backward, 2^17 Zipf(1.2) rows into 50000 x 64",
        (50_000, 64),
        (np.random.default_rng(1).zipf(1.2, 1 << 17) - 1) % 50_000,
        "write",
    ),
    "backward-add": partial(
        take_backward,
        "take_backward, adding 6144 rows into 10^6 x 300",
        (10**6, 300),
        np.random.default_rng(1).integers(10**6, size=6144),
        "add",
    ),
}
