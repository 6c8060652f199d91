"""The rows of the benchmark: opkiln's call, its check, and each peer's ways to do the same."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from harness.backends import allocate
from scipy import stats

COUNT = 1 << 20
GENERATORS = (np.random.SFC64, np.random.PCG64, np.random.PCG64DXSM)


@dataclass
class Workload:
    title: str
    operator: str
    params: dict
    inputs: tuple
    out: np.ndarray
    check: Callable
    # Calls by peer and method. Only each peer's fastest is shown.
    peers: dict
    # What the time is divided by, if not the size of the output.
    elements: int | None = None
    # The outputs after the first. None stands for an absent one.
    more_outputs: tuple = ()


def sampling(title, operator, params, dtype, law, in_numpy, in_torch):
    def check(samples):
        assert stats.kstest(samples.astype(np.float64), law.cdf).pvalue > 1e-6, title

    out = allocate((COUNT,), dtype)
    peers = {
        ("NumPy", bits.__name__): partial(in_numpy, np.random.Generator(bits(1)), out)
        for bits in GENERATORS
    }
    peers["PyTorch", "MT19937"] = partial(in_torch, torch.from_numpy(out))
    return Workload(title, operator, params, (), out, check, peers)


def uniform():
    def in_numpy(rng, out):
        rng.random(out=out, dtype=out.dtype)

    law, in_torch = stats.uniform(), torch.Tensor.uniform_
    return sampling("uniform, float32", "random_uniform", {}, "float32", law, in_numpy, in_torch)


def normal(dtype):
    def in_numpy(rng, out):
        rng.standard_normal(out=out, dtype=out.dtype)

    law, in_torch = stats.norm(), torch.Tensor.normal_
    return sampling(f"normal, {dtype}", "random_normal", {}, dtype, law, in_numpy, in_torch)


def exponential():
    def in_numpy(rng, out):
        rng.standard_exponential(out=out, dtype=out.dtype)

    title, law, in_torch = "exponential, float32", stats.expon(), torch.Tensor.exponential_
    return sampling(title, "random_exponential", {}, "float32", law, in_numpy, in_torch)


def randint(high=10**6):
    def in_numpy(rng, out):
        rng.integers(high, size=out.size, dtype=out.dtype)

    def in_torch(out):
        out.random_(high)

    title, params, law = (
        "randint below 1e6, int32",
        {"low": 0, "high": high},
        stats.randint(0, high),
    )
    return sampling(title, "random_randint", params, "int32", law, in_numpy, in_torch)


def gamma(alpha=2.5):
    alphas = torch.full((COUNT,), alpha)

    def in_numpy(rng, out):
        rng.standard_gamma(alpha, out=out, dtype=out.dtype)

    def in_torch(_):
        torch._standard_gamma(alphas)

    title, params, law = f"gamma({alpha}), float32", {"alpha": alpha}, stats.gamma(alpha)
    return sampling(title, "random_gamma", params, "float32", law, in_numpy, in_torch)


def take(title, shape, axis, count):
    rng = np.random.default_rng(1)
    table = rng.random(out=allocate(shape, "float32"), dtype=np.float32)
    indices = rng.integers(shape[axis], size=count)
    expected = table.take(indices, axis)
    out = allocate(expected.shape, "float32")

    source, picks, target = map(torch.from_numpy, (table, indices, out))
    spread = picks.unsqueeze(1 - axis).expand(out.shape)
    peers = {
        # With `out`, NumPy's default mode goes through a buffer.
        ("NumPy", mode): partial(table.take, indices, axis, out, mode)
        for mode in ("wrap", "clip")
    }
    peers["PyTorch", "index_select"] = partial(torch.index_select, source, axis, picks, out=target)
    peers["PyTorch", "gather"] = partial(torch.gather, source, axis, spread, out=target)
    check = partial(np.testing.assert_array_equal, desired=expected)
    return Workload(title, "take", {"axis": axis}, (table, indices), out, check, peers)


WORKLOADS = {
    "uniform": uniform,
    "normal": partial(normal, "float32"),
    "normal64": partial(normal, "float64"),
    "exponential": exponential,
    "randint": randint,
    "gamma": gamma,
    "rows": partial(take, "take 2^17 rows of 2^19 x 64, float32", (1 << 19, 64), 0, 1 << 17),
    "columns": partial(take, "take 1024 columns of 1024 x 4096, float32", (1024, 4096), 1, 1024),
}
