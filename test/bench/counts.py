"""Rows for the laws of counts, and for gamma with a shape for each element."""

from functools import partial

import numpy as np
import torch
from harness.backends import allocate
from laws import LAWS
from scipy import stats
from workloads import COUNT, GENERATORS, Workload

IN_NUMPY = {
    "gamma": lambda rng, alpha, _: rng.standard_gamma(alpha, COUNT, np.float32),
    "poisson": lambda rng, lam: rng.poisson(lam, COUNT),
    "binomial": lambda rng, n, p: rng.binomial(np.int64(n), p, COUNT),
    "negative_binomial": lambda rng, k, p: rng.negative_binomial(k, p, COUNT),
}
IN_TORCH = {
    "gamma": lambda alpha, _: torch._standard_gamma(alpha),
    "poisson": torch.poisson,
    "binomial": torch.binomial,
    "negative_binomial": lambda k, p: torch.poisson(torch._standard_gamma(k).mul_((1 - p) / p)),
}


def workload(law, *given):
    """A parameter is a number, or the range of its log-uniform elements."""
    rng = np.random.default_rng(1)
    columns = [
        np.exp(rng.uniform(*np.log(p), COUNT)) if isinstance(p, tuple) else np.full(COUNT, p)
        for p in given
    ]
    if law == "binomial":
        columns[0] = np.floor(columns[0])
    columns = [column.astype(np.float32) for column in columns]
    per_element = any(isinstance(p, tuple) for p in given)
    # NumPy would convert them on each call.
    widened = columns if law == "gamma" else [column.astype(np.float64) for column in columns]

    def check(samples):
        some = slice(20_000)
        oracle = LAWS[law].oracle(*(np.float64(column[some]) for column in columns))
        # Spreads each sample over its step of the distribution function.
        low, high = (oracle.cdf(np.nextafter(samples[some], end)) for end in (-np.inf, np.inf))
        assert stats.kstest(rng.uniform(low, high), "uniform").pvalue > 1e-6, law

    peers = {
        ("NumPy", bits.__name__): partial(
            IN_NUMPY[law], np.random.Generator(bits(1)), *(widened if per_element else given)
        )
        for bits in GENERATORS
    }
    peers["PyTorch", "MT19937"] = partial(IN_TORCH[law], *map(torch.from_numpy, columns))
    shown = (f"{p[0]} to {p[1]}" if isinstance(p, tuple) else str(p) for p in given)
    title, out = f"{law}({', '.join(shown)}), float32", allocate((COUNT,), "float32")
    if per_element:
        return Workload(title, f"sample_{law}", {}, tuple(columns), out, check, peers)
    params = dict(zip(LAWS[law].names, given, strict=True))
    return Workload(title, f"random_{law}", params, (), out, check, peers)


COUNTS = {
    "gamma_each": partial(workload, "gamma", (0.1, 10), 1),
    "poisson4": partial(workload, "poisson", 4),
    "poisson100": partial(workload, "poisson", 100),
    "poisson1e6": partial(workload, "poisson", 1_000_000),
    "poisson_each": partial(workload, "poisson", (0.1, 1000)),
    "negative_binomial": partial(workload, "negative_binomial", 5, 0.3),
    "negative_binomial_each": partial(workload, "negative_binomial", (0.5, 50), 0.3),
    "binomial": partial(workload, "binomial", 100, 0.3),
    "binomial_each": partial(workload, "binomial", (1, 1000), 0.3),
}
