"""Rows for gamma and the laws of counts, with scalar parameters or one set an element."""

from functools import partial

import jax
import law_peers
import numpy as np
from harness.backends import allocate
from jax_peers import GENERATORS, jitted_with_keys
from laws import LAWS
from scipy import stats
from workload import COUNT, Workload

IN_JAX = {
    "gamma": lambda shape, key, alpha, _: jax.random.gamma(key, alpha, shape),
    "poisson": lambda shape, key, lam: jax.random.poisson(key, lam, shape),
    "binomial": lambda shape, key, n, p: jax.random.binomial(key, n, p, shape),
    "negative_binomial": lambda shape, key, k, p: jax.random.poisson(
        jax.random.fold_in(key, 1), jax.random.gamma(key, k, shape) * ((1 - p) / p)
    ),
}


def check_law(law, params, samples):
    """A parameter is a number, or an array like the samples."""
    some = slice(None, None, max(1, samples.size // 20_000))
    oracle = LAWS[law].oracle(*(np.float64(p[some] if np.ndim(p) else p) for p in params))
    # Spreads each sample over the values that round to it.
    low, high = (oracle.cdf(np.nextafter(samples[some], end)) for end in (-np.inf, np.inf))
    spread = np.random.default_rng(2).uniform(low, high)
    assert stats.kstest(spread, "uniform").pvalue > 1e-6, law


def workload(device, law, params, count=COUNT):
    """A parameter is a number, or the range of its log-uniform elements."""
    rng = np.random.default_rng(1)
    columns = [
        np.exp(rng.uniform(*np.log(p), count)) if isinstance(p, tuple) else np.full(count, p)
        for p in params
    ]
    if law == "binomial":
        columns[0] = np.floor(columns[0])
    columns = [column.astype(np.float32) for column in columns]
    per_element, out = any(isinstance(p, tuple) for p in params), allocate((count,), "float32")
    # The peers would convert them on each call.
    widened = columns if law == "gamma" else [column.astype(np.float64) for column in columns]

    for_xp = [*map(device.array, widened)] if per_element else params
    peers = device.with_generators(law_peers.in_xp(law, device.array(out), for_xp))
    peers |= law_peers.in_torch(law, device.tensor(out), [*map(device.tensor, columns)])
    # JAX's Poisson takes no other generator.
    in_jax, for_jax = partial(IN_JAX[law], out.shape), columns if per_element else params
    peers |= jitted_with_keys(in_jax, *for_jax, generators=GENERATORS[:1])
    if per_element:
        peers |= device.vendor(f"{law}_each", out, *widened)
    else:
        peers |= device.vendor(law, out, *params)

    shown = (f"{p[0]} to {p[1]}" if isinstance(p, tuple) else str(p) for p in params)
    title, check = f"{law}({', '.join(shown)})", partial(check_law, law, columns)
    if per_element:
        return Workload(title, f"sample_{law}", {}, tuple(columns), out, check, peers)
    named = dict(zip(LAWS[law].names, params, strict=True))
    return Workload(title, f"random_{law}", named, (), out, check, peers)


def row(law, *params, count=COUNT):
    return partial(workload, law=law, params=params, count=count)
