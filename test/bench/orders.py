"""Rows for reductions, scans, sorts and selections, and for permutation and choice."""

from functools import partial

import jax
import numpy as np
import torch
from harness.backends import allocate
from harness.library import Count
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from workloads import COUNT, GENERATORS, Workload


def normal(shape):
    return np.random.default_rng(1).standard_normal(out=allocate(shape, "float32"), dtype="f4")


def jitted(function, *arguments):
    compiled, placed = jax.jit(function), jax.device_put(arguments)
    return lambda: jax.block_until_ready(compiled(*placed))


def over_rows(title, operator, params, x, out, check, in_numpy, in_torch):
    peers = {
        ("NumPy", in_numpy[0]): partial(in_numpy[1], x),
        ("PyTorch", in_torch[0]): partial(in_torch[1], torch.from_numpy(x)),
    }
    title = f"{title}, {x.shape[0]} x {x.shape[1]}, {x.dtype}"
    return Workload(title, operator, params, (x,), out, check, peers, x.size)


def sums(shape):
    x, out = normal(shape), allocate(shape[:1], "float32")
    check = partial(assert_allclose, desired=x.sum(1, np.float64), atol=1e-3)
    peer = "sum", lambda a: a.sum(1)
    return over_rows("sum", "row_sums", {}, x, out, check, peer, peer)


def cumsum(shape):
    x, out = (normal(shape) * 100).astype(np.int64), allocate(shape, "int64")
    check = partial(assert_array_equal, desired=x.cumsum(1))
    in_numpy = "cumsum", partial(np.cumsum, axis=1, out=out)
    in_torch = "cumsum", partial(torch.cumsum, dim=1, out=torch.from_numpy(out))
    return over_rows("cumsum", "cumsum", {"axis": 1}, x, out, check, in_numpy, in_torch)


def argsort(shape):
    x, out = normal(shape), allocate(shape, "int64")
    check = partial(assert_array_equal, desired=np.argsort(x, kind="stable"))
    in_numpy = "stable", partial(np.argsort, kind="stable")
    in_torch = "stable", partial(torch.sort, stable=True)
    return over_rows("stable argsort", "row_order", {}, x, out, check, in_numpy, in_torch)


def top_k(shape, k):
    x, out = normal(shape), allocate((shape[0], k), "int64")
    check = partial(assert_array_equal, desired=np.argsort(-x, kind="stable")[:, :k])
    in_numpy = "argpartition, unsorted", partial(np.argpartition, kth=-k)
    in_torch = "topk", partial(torch.topk, k=k)
    return over_rows(f"top {k}", "row_top_k", {"k": k}, x, out, check, in_numpy, in_torch)


def softmax(shape):
    def in_numpy(a):
        np.exp(np.subtract(a, a.max(1, keepdims=True), out=out), out=out)
        return np.divide(out, out.sum(1, keepdims=True), out=out)

    x, out = normal(shape), allocate(shape, "float32")
    check = partial(assert_allclose, desired=in_numpy(x).copy(), rtol=1e-5)
    in_torch = "softmax", partial(torch.softmax, dim=1, out=torch.from_numpy(out))
    return over_rows("softmax", "softmax", {}, x, out, check, ("in place", in_numpy), in_torch)


def in_generators(call):
    return {
        ("NumPy", bits.__name__): partial(call, np.random.Generator(bits(1))) for bits in GENERATORS
    }


def permutation():
    out = allocate((COUNT,), "int64")
    peers = in_generators(lambda rng: rng.permutation(COUNT))
    peers["PyTorch", "randperm"] = partial(torch.randperm, COUNT, out=torch.from_numpy(out))

    def check(order):
        assert_array_equal(np.sort(order), np.arange(COUNT))
        assert abs(np.corrcoef(order, np.arange(COUNT))[0, 1]) < 0.01

    return Workload("permutation", "permutation", {"n": COUNT}, (), out, check, peers)


def weighted_choice(size, replace):
    weights = np.random.default_rng(1).permutation(np.arange(1, COUNT + 1) ** -0.75)
    chances = weights / weights.sum()
    p, out = chances.astype(np.float32), allocate((size,), "int64")
    peers = in_generators(lambda rng: rng.choice(COUNT, size, replace, chances))
    peers["PyTorch", "multinomial"] = partial(torch.multinomial, torch.from_numpy(p), size, replace)
    peers["JAX", "choice"] = jitted(
        lambda key, p: jax.random.choice(key, COUNT, (size,), replace, p), jax.random.key(1), p
    )

    def check(picks):
        assert replace or np.unique(picks).size == size
        # Without replacement, the few heaviest weights are soon gone.
        places = np.argsort(np.argsort(-weights))[picks]
        light = np.cumsum(np.sort(weights)[::-1][10_000:])
        assert (
            stats.kstest(light[places[places >= 10_000] - 10_000] / light[-1], "uniform")[1] > 1e-6
        )

    title = "choice, 2^20 draws from 2^20 weights"
    title = title if replace else f"choice, {size} of 2^20 without replacement, a weight"
    params = {"size": (size,), "replace": replace}
    return Workload(title, "choice", params, (Count(COUNT), p), out, check, peers, COUNT)


def distinct(n=10**12, size=1 << 16):
    def check(picks):
        assert np.unique(picks).size == size
        assert stats.kstest(picks / n, "uniform").pvalue > 1e-6

    peers = in_generators(lambda rng: rng.choice(n, size, replace=False))
    title, params = "choice, 2^16 of 10^12 without replacement", {"size": (size,), "replace": False}
    out = allocate((size,), "int64")
    return Workload(title, "choice", params, (Count(n), None), out, check, peers)


LONG, SHORT = (1, COUNT), (COUNT // 64, 64)
ORDERS = {
    "sum": partial(sums, LONG),
    "sum_short": partial(sums, SHORT),
    "cumsum": partial(cumsum, LONG),
    "cumsum_short": partial(cumsum, SHORT),
    "argsort": partial(argsort, LONG),
    "argsort_short": partial(argsort, SHORT),
    "top_k": partial(top_k, LONG, 1024),
    "top_k_short": partial(top_k, (1024, 1024), 8),
    "softmax": partial(softmax, (256, 4096)),
    "permutation": permutation,
    "choice": partial(weighted_choice, COUNT, replace=True),
    "choice_few": partial(weighted_choice, 1024, replace=False),
    "choice_distinct": distinct,
}
