"""Rows for the plainest laws."""

from dataclasses import replace
from functools import partial

import jax
import numpy as np
from harness import dtypes
from harness.backends import allocate
from jax_peers import in_64_bits, jitted_with_keys
from scipy import stats
from workload import COUNT, Workload


def sampling(device, title, name, params, law, out, in_xp, in_torch, in_jax, *for_vendor):
    def check(samples):
        # A larger sample would show the steps of bfloat16.
        some = samples[:: max(1, samples.size // (10_000 if out.itemsize == 2 else COUNT))]
        assert stats.kstest(dtypes.widen(some), law.cdf).pvalue > 1e-6, title

    dtype = dtypes.name_of(out)
    peers = {("PyTorch", "in place"): partial(in_torch, device.tensor(out))}
    in_each_generator = partial(jitted_with_keys, partial(in_jax, shape=out.shape, dtype=dtype))
    peers |= in_64_bits(in_each_generator) if dtype == "float64" else in_each_generator()
    if dtype != "bfloat16":
        peers |= device.with_generators(partial(in_xp, device.array(out)))
        peers |= device.vendor(name, out, *for_vendor)
    return Workload(f"{title}, {dtype}", f"random_{name}", params, (), out, check, peers)


def standard(name, law, in_xp, device, count=COUNT, dtype="float32"):
    ways = (
        lambda out, rng: getattr(rng, in_xp)(size=count, dtype=out.dtype, out=out),
        lambda out: getattr(out, f"{name}_")(),
        getattr(jax.random, name),
    )
    return sampling(device, name, name, {}, law, allocate((count,), dtype), *ways)


uniform = partial(standard, "uniform", stats.uniform(), "random")
normal = partial(standard, "normal", stats.norm(), "standard_normal")
exponential = partial(standard, "exponential", stats.expon(), "standard_exponential")


def randint(device, count=COUNT, high=10**6):
    ways = (
        lambda out, rng: rng.integers(0, high, count, np.int32),
        lambda out: out.random_(high),
        partial(jax.random.randint, minval=0, maxval=high),
    )
    params, law, out = {"low": 0, "high": high}, stats.randint(0, high), allocate((count,), "int32")
    return sampling(device, "randint below 1e6", "randint", params, law, out, *ways, high)


def normal_from_python(device, count):
    work = normal(device, count)
    array, tensor = device.array(work.out), device.tensor(work.out)
    # Each layer between the loop and the call would show here. The chip makers have no Python API.
    peers = {name: call for name, call in work.peers.items() if name[0] == "JAX"}
    peers["PyTorch", "in place"] = tensor.normal_
    for name, make in device.with_generators(lambda rng: rng.standard_normal).items():
        peers[name] = partial(make(), None, np.float32, array)
    title = f"normal of {count}, one Python call"
    return replace(work, title=title, peers=peers, elements=1, from_python=True)
