"""A law whose parameter is a tensor, beside the peers' own broadcasting."""

from functools import partial

import numpy as np
import torch
from harness.backends import allocate
from scipy import stats
from workloads import GENERATORS, Workload

SHAPE = (1024, 1024)


def normal_around(title, shape):
    loc = np.random.default_rng(1).random(out=allocate(shape, "float32"), dtype=np.float32)
    out = allocate(SHAPE, "float32")

    def check(samples):
        assert stats.kstest((samples - loc).ravel(), stats.norm(0, 2).cdf).pvalue > 1e-6, title

    def in_numpy(rng):
        rng.standard_normal(out=out, dtype=out.dtype)
        np.add(np.multiply(out, 2, out=out), loc, out=out)

    peers = {
        ("NumPy", bits.__name__): partial(in_numpy, np.random.Generator(bits(1)))
        for bits in GENERATORS
    }
    means = torch.from_numpy(loc).expand(SHAPE)
    peers["PyTorch", "MT19937"] = partial(torch.normal, means, 2.0, out=torch.from_numpy(out))
    return Workload(title, "random_normal_tensors", {}, (loc, np.array(2.0)), out, check, peers)


TENSOR_PARAMS = {
    "normal_rows": partial(normal_around, "normal, a mean for each row of 1024", (1024, 1)),
    "normal_each": partial(normal_around, "normal, a mean for each element", SHAPE),
}
