"""Rows for take and take_backward."""

from functools import partial

import jax.numpy as jnp
import numpy as np
import torch
from harness.backends import allocate
from jax_peers import jitted, updating
from scipy import sparse
from workload import Workload, size_text, uniform_input


def take(device, shape, axis, count):
    table = uniform_input(shape)
    indices = np.random.default_rng(1).integers(shape[axis], size=count)
    expected = table.take(indices, axis)
    out = allocate(expected.shape, "float32")

    source, picks, target = map(device.array, (table, indices, out))
    # With `out`, NumPy's default mode goes through a buffer. CuPy has no modes.
    modes = {"wrap": ["wrap"], "clip": ["clip"]} if device.xp is np else {"take": []}
    peers = {
        (device.xp_name, name): partial(source.take, picks, axis, target, *mode)
        for name, mode in modes.items()
    }
    source, picks, target = map(device.tensor, (table, indices, out))
    spread = picks.unsqueeze(1 - axis).expand(out.shape)
    peers["PyTorch", "index_select"] = partial(torch.index_select, source, axis, picks, out=target)
    peers["PyTorch", "gather"] = partial(torch.gather, source, axis, spread, out=target)
    peers |= jitted(partial(jnp.take, axis=axis, mode="clip"), table, indices)

    title = f"take {size_text(count)} {('rows', 'columns')[axis]} of "
    title += " x ".join(str(size_text(size)) for size in shape)
    check = partial(np.testing.assert_array_equal, desired=expected)
    return Workload(title, "take", {"axis": axis}, (table, indices), out, check, peers)


def take_backward(device, title, shape, indices, req):
    """It is timed for each element of the gradient."""
    grad, out = uniform_input((indices.size, shape[1])), allocate(shape, "float32")
    out[...] = 0
    rows, compact = np.unique(indices, return_inverse=True)
    expected = sparse.csr_array((np.ones(indices.size), (compact, np.arange(indices.size)))) @ grad

    def check(sums):
        np.testing.assert_allclose(sums[rows], expected, rtol=1e-5)

    def in_torch(source, picks, target):
        (target.zero_() if req == "write" else target).index_add_(0, picks, source)

    def in_xp(source, picks, target):
        if req == "write":
            target.fill(0)
        device.xp.add.at(target, picks, source)

    def in_jax(sums, source, picks):
        return sums.at[picks].add(source, mode="promise_in_bounds")

    peers = {
        ("PyTorch", "index_add_"): partial(in_torch, *map(device.tensor, (grad, indices, out))),
        (device.xp_name, "add.at"): partial(in_xp, *map(device.array, (grad, indices, out))),
    }
    if req == "write":
        peers |= jitted(lambda *given: in_jax(jnp.zeros(shape), *given), grad, indices)
    else:
        peers["JAX", "donated"] = updating(in_jax, jnp.zeros(shape), grad, indices)
    inputs = (grad, indices)
    return Workload(title, "take_backward", {"req": req}, inputs, out, check, peers, grad.size)


def zipf_backward(device, shape, count):
    indices = (np.random.default_rng(1).zipf(1.2, count) - 1) % shape[0]
    title = f"take_backward, {size_text(count)} Zipf(1.2) rows into {shape[0]} x {shape[1]}"
    return take_backward(device, title, shape, indices, "write")


def adding_backward(device):
    indices = np.random.default_rng(1).integers(10**6, size=6144)
    title = "take_backward, adding 6144 rows into 10^6 x 300"
    return take_backward(device, title, (10**6, 300), indices, "add")
