"""Rows for the laws over classes."""

from functools import partial

import jax
import numpy as np
import torch
from harness.backends import allocate
from workloads import COUNT, GENERATORS, Workload


def with_numpy(call):
    return {
        ("NumPy", bits.__name__): partial(call, np.random.Generator(bits(1))) for bits in GENERATORS
    }


def logits_by_torch(logits, top_k=0, top_p=1):
    """It inverts the running sums, which is several times quicker than torch.multinomial."""
    order = None
    if top_k:
        logits, order = logits.topk(top_k)
    elif top_p < 1:
        logits, order = logits.sort(descending=True)
    sums = logits.softmax(1).cumsum_(1)
    drawn = torch.searchsorted(sums, torch.rand(len(sums), 1) * top_p * sums[:, -1:])
    return drawn if order is None else order.gather(1, drawn)


def logits(rows=32, classes=1 << 17, **filters):
    scores = 3 * np.random.default_rng(1).standard_normal((rows, classes), np.float32)
    tensor = torch.from_numpy(scores)
    peers = {("PyTorch", "cumsum"): partial(logits_by_torch, tensor, **filters)}
    if not filters:
        peers["PyTorch", "multinomial"] = lambda: torch.multinomial(tensor.softmax(1), 1)
        jitted, given = jax.jit(jax.random.categorical), (jax.random.key(1), jax.device_put(scores))
        peers["JAX", "categorical"] = lambda: jitted(*given).block_until_ready()

    def check(drawn):
        # Tilting N(0, 9) by exp(x) moves its mean to 9, and filters move it further.
        assert scores[np.arange(rows), drawn].mean() > 6

    title = ", ".join(
        [f"sample_logits, {rows} x {classes}", *(f"{k} {v}" for k, v in filters.items())]
    )
    inputs, out = (scores, None, None), allocate((rows,), "int64")
    return Workload(
        f"{title}, a logit", "sample_logits", filters, inputs, out, check, peers, scores.size
    )


def categorical(rows, classes, draws):
    weights = np.random.default_rng(1).uniform(1, 2, (rows, classes))
    weights = (weights / weights.sum(1, keepdims=True)).astype(np.float32)
    peers = {
        ("PyTorch", "multinomial"): partial(
            torch.multinomial, torch.from_numpy(weights), draws, True
        )
    }
    if rows == 1:
        peers |= with_numpy(lambda rng: rng.choice(classes, draws, p=weights[0]))

    def check(drawn):
        assert abs(drawn.mean() / (weights @ np.arange(classes)).mean() - 1) < 0.1

    unit = "a draw" if draws > classes else "a weight"
    title = f"sample_categorical, {draws} from each of {rows} x {classes}, {unit}"
    out, elements = allocate((rows, draws), "int32"), rows * max(classes, draws)
    params = {"shape": (draws,)}
    return Workload(
        title, "sample_categorical", params, (weights,), out, check, peers, elements, (None,)
    )


def multinomial(trials, classes):
    chances, rows = np.full(classes, 1 / classes), COUNT // classes
    peers = with_numpy(lambda rng: rng.multinomial(trials, chances, rows))

    def check(counts):
        assert (counts.sum(1) == trials).all()
        assert abs(counts.var() * classes / trials / (1 - 1 / classes) - 1) < 0.05

    title = f"multinomial, {trials} trials over {classes} classes, a count"
    inputs, out = (np.array(trials), chances), allocate((rows, classes), "int64")
    return Workload(title, "multinomial", {"shape": (rows,)}, inputs, out, check, peers)


def dirichlet(alpha, classes):
    alphas, rows = np.full(classes, alpha, np.float32), COUNT // classes
    peers = with_numpy(lambda rng: rng.dirichlet(alphas, rows))
    spread = torch.from_numpy(alphas).expand(rows, -1)
    peers["PyTorch", "MT19937"] = partial(torch._sample_dirichlet, spread)

    def check(shares):
        assert abs(shares.var() * classes**2 * (alpha * classes + 1) / (classes - 1) - 1) < 0.05

    title, out = (
        f"dirichlet, {classes} shapes of {alpha}, float32",
        allocate((rows, classes), "float32"),
    )
    return Workload(title, "dirichlet", {"shape": (rows,)}, (alphas,), out, check, peers)


def zipfian(classes=10**6):
    span = np.log1p(classes)

    def in_numpy(rng):
        ranks = np.floor(np.exp(rng.random(COUNT) * span))
        return ranks.astype(np.int64) - 1, np.log1p(1 / ranks) * (COUNT / span)

    def check(drawn):
        assert abs((drawn < 999).mean() - np.log(1000) / span) < 0.02

    title, params = f"rand_zipfian, {classes} classes", {"num_sampled": COUNT, "range_max": classes}
    out, counts = (
        allocate((COUNT,), "int64"),
        (allocate((), "float64"), allocate((COUNT,), "float64")),
    )
    peers = with_numpy(in_numpy)
    return Workload(title, "rand_zipfian", params, (np.array(0),), out, check, peers, None, counts)


CLASSES = {
    "logits": logits,
    "logits_top_k": partial(logits, top_k=50),
    "logits_top_p": partial(logits, top_p=0.9),
    "categorical": partial(categorical, 1, 1000, COUNT),
    "categorical_rows": partial(categorical, COUNT // 256, 256, 1),
    "multinomial": partial(multinomial, 100, 8),
    "multinomial_long": partial(multinomial, 10_000, 1024),
    "dirichlet": partial(dirichlet, 2.0, 4),
    "dirichlet_long": partial(dirichlet, 0.5, 1024),
    "zipfian": zipfian,
}
