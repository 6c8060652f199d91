"""Rows for the other laws, with scalar parameters and with parameters that are tensors."""

from functools import partial

import law_peers
import numpy as np
import torch
from harness.backends import allocate
from laws import LAWS
from scipy import stats
from workload import COUNT, Workload, uniform_input

from rows.counts import check_law

# For each parameter, its scalar value and the range of its per-element values.
PARAMETERS = {
    "bernoulli": [(0.3, 0.01, 0.99)],
    "beta": [(2.0, 0.1, 10), (5.0, 0.1, 10)],
    "lognormal": [(0.0, 0.1, 2), (1.0, 0.1, 2)],
    "laplace": [(0.0, 0.1, 10), (1.0, 0.1, 10)],
    "logistic": [(0.0, 0.1, 10), (1.0, 0.1, 10)],
    "gumbel": [(0.0, 0.1, 10), (1.0, 0.1, 10)],
    "rayleigh": [(1.0, 0.1, 10)],
    "weibull": [(1.5, 0.5, 10)],
    "pareto": [(3.0, 0.5, 10)],
    "power": [(3.0, 0.5, 10)],
    "truncated_normal": [(0.0, 0.1, 3), (1.0, 0.5, 2), (-2.0, 0.1, 1), (2.0, 1.5, 6)],
}


def workload(device, law, per_element):
    rng, names = np.random.default_rng(1), LAWS[law].names
    params = [
        np.exp(rng.uniform(np.log(low), np.log(high), COUNT)).astype(np.float32)
        if per_element
        else scalar
        for scalar, low, high in PARAMETERS[law]
    ]
    out = allocate((COUNT,), "float32")
    given = [*map(torch.from_numpy, params)] if per_element else params
    peers = law_peers.in_torch(law, torch.from_numpy(out), given)
    if in_numpy := law_peers.in_xp(law, out, params):
        peers |= device.with_generators(in_numpy)
    check = partial(check_law, law, params)
    if per_element:
        title = f"{law}, parameters per element"
        return Workload(title, f"sample_{law}", {}, tuple(params), out, check, peers)
    title = f"{law}({', '.join(f'{p:g}' for p in params)})"
    return Workload(
        title, f"random_{law}", dict(zip(names, params, strict=True)), (), out, check, peers
    )


def normal_around(device, title, shape):
    loc, out = uniform_input(shape), allocate((1024, 1024), "float32")

    def check(samples):
        assert stats.kstest((samples - loc).ravel(), stats.norm(0, 2).cdf).pvalue > 1e-6, title

    def shifted(rng):
        rng.standard_normal(out=out, dtype=out.dtype)
        np.add(np.multiply(out, 2, out=out), loc, out=out)

    peers = device.with_generators(shifted)
    means = torch.from_numpy(loc).expand(out.shape)
    peers["PyTorch", "normal"] = partial(torch.normal, means, 2.0, out=torch.from_numpy(out))
    return Workload(title, "random_normal_tensors", {}, (loc, np.array(2.0)), out, check, peers)


ROWS = {
    law + suffix: partial(workload, law=law, per_element=bool(suffix))
    for law in PARAMETERS
    for suffix in ("", "_each")
} | {
    "normal_rows": partial(normal_around, title="normal, a mean a row of 1024", shape=(1024, 1)),
    "normal_each": partial(normal_around, title="normal, a mean an element", shape=(1024, 1024)),
}
