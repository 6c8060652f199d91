"""Rows for the laws over classes."""

from functools import partial

import numpy as np
import torch
import weight_peers
from harness.backends import allocate
from workload import COUNT, Workload


def categorical(device, rows, classes, draws):
    weights = np.random.default_rng(1).uniform(1, 2, (rows, classes))
    weights = (weights / weights.sum(1, keepdims=True)).astype(np.float32)
    peers = {
        ("PyTorch", "multinomial"): partial(
            torch.multinomial, torch.from_numpy(weights), draws, True
        )
    }
    if rows == 1:
        peers |= device.with_generators(lambda rng: rng.choice(classes, draws, p=weights[0]))

    def check(drawn):
        assert abs(drawn.mean() / (weights @ np.arange(classes)).mean() - 1) < 0.1

    unit = "a draw" if draws > classes else "a weight"
    title = f"sample_categorical, {draws} from each of {rows} x {classes}, {unit}"
    out, elements = allocate((rows, draws), "int32"), rows * max(classes, draws)
    params = {"shape": (draws,)}
    return Workload(
        title, "sample_categorical", params, (weights,), out, check, peers, elements, (None,)
    )


def multinomial(device, trials, classes):
    chances, rows = np.full(classes, 1 / classes), COUNT // classes
    peers = device.with_generators(lambda rng: rng.multinomial(trials, chances, rows))

    def check(counts):
        assert (counts.sum(1) == trials).all()
        assert abs(counts.var() * classes / trials / (1 - 1 / classes) - 1) < 0.05

    title = f"multinomial, {trials} trials over {classes} classes, a count"
    inputs, out = (np.array(trials), chances), allocate((rows, classes), "int64")
    return Workload(title, "multinomial", {"shape": (rows,)}, inputs, out, check, peers)


def dirichlet(device, alpha, classes):
    alphas, rows = np.full(classes, alpha, np.float32), COUNT // classes
    peers = device.with_generators(lambda rng: rng.dirichlet(alphas, rows))
    spread = torch.from_numpy(alphas).expand(rows, -1)
    peers["PyTorch", "MT19937"] = partial(torch._sample_dirichlet, spread)

    def check(shares):
        assert abs(shares.var() * classes**2 * (alpha * classes + 1) / (classes - 1) - 1) < 0.05

    title, out = (
        f"dirichlet, {classes} shapes of {alpha}, float32",
        allocate((rows, classes), "float32"),
    )
    return Workload(title, "dirichlet", {"shape": (rows,)}, (alphas,), out, check, peers)


def zipfian(device, classes=10**6):
    def check(drawn):
        assert abs((drawn < 999).mean() - np.log(1000) / np.log1p(classes)) < 0.02

    title, params = f"rand_zipfian, {classes} classes", {"num_sampled": COUNT, "range_max": classes}
    out, counts = (
        allocate((COUNT,), "int64"),
        (allocate((), "float64"), allocate((COUNT,), "float64")),
    )
    peers = device.with_generators(partial(weight_peers.zipfian_in_numpy, COUNT, classes))
    return Workload(title, "rand_zipfian", params, (np.array(0),), out, check, peers, None, counts)


ROWS = {
    "categorical": partial(categorical, rows=1, classes=1000, draws=COUNT),
    "categorical_rows": partial(categorical, rows=COUNT // 256, classes=256, draws=1),
    "multinomial": partial(multinomial, trials=100, classes=8),
    "multinomial_long": partial(multinomial, trials=10_000, classes=1024),
    "dirichlet": partial(dirichlet, alpha=2.0, classes=4),
    "dirichlet_long": partial(dirichlet, alpha=0.5, classes=1024),
    "zipfian": zipfian,
}
