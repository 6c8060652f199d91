"""The rows by name. A headline row has a target: its speed-up over the fastest peer."""

from functools import partial

from rows import classes, continuous, counts, fusions, indexing, orders, samplers, weights
from workload import COUNT

MEAN_TARGETS = {"cpu": 3, "cuda": 2}

CPU = {
    "uniform": (0.5, samplers.uniform),
    "normal": (1.25, samplers.normal),
    "normal64": (1, partial(samplers.normal, dtype="float64")),
    "exponential": (1.5, samplers.exponential),
    "randint": (1.5, samplers.randint),
    "gamma": (2, counts.row("gamma", 2.5, 1)),
    "gamma_each": (7, counts.row("gamma", (0.1, 10), 1)),
    "poisson4": (15, counts.row("poisson", 4)),
    "poisson100": (15, counts.row("poisson", 100)),
    "poisson_each": (5, counts.row("poisson", (0.1, 1000))),
    "negative_binomial": (15, counts.row("negative_binomial", 5, 0.3)),
    "choice": (8, partial(weights.choice, count=COUNT, size=COUNT, replace=True)),
    "choice_few": (8, partial(weights.choice, count=COUNT, size=1024, replace=False)),
    "unigram": (3, weights.unigram),
    "permutation": (1.3, weights.permutation),
    "logits": (30, weights.logits),
    "rows": (1, partial(indexing.take, shape=(1 << 19, 64), axis=0, count=1 << 17)),
    "columns": (1.5, partial(indexing.take, shape=(1024, 4096), axis=1, count=1024)),
    "backward": (1, partial(indexing.zipf_backward, shape=(50_000, 64), count=1 << 17)),
    "python": (1, partial(samplers.normal_from_python, count=16)),
}

CUDA = {
    "uniform": (1, partial(samplers.uniform, count=1 << 26)),
    "normal": (1, partial(samplers.normal, count=1 << 26)),
    "normal16": (1.3, partial(samplers.normal, count=1 << 26, dtype="bfloat16")),
    "exponential": (1.2, partial(samplers.exponential, count=1 << 26)),
    "randint": (1.7, partial(samplers.randint, count=1 << 26)),
    "poisson4": (1, counts.row("poisson", 4, count=1 << 26)),
    "gamma_each": (2, counts.row("gamma", (0.1, 10), 1, count=1 << 24)),
    "poisson_each": (4, counts.row("poisson", (0.1, 1000), count=1 << 24)),
    "choice": (7, partial(weights.choice, count=COUNT, size=1 << 24, replace=True)),
    "choice_few": (8, partial(weights.choice, count=1 << 24, size=1024, replace=False)),
    "unigram": (2, partial(weights.unigram, draws=1 << 24)),
    "permutation": (2, partial(weights.permutation, count=1 << 24)),
    "logits": (2.5, partial(weights.logits, rows=256)),
    "rows": (1, partial(indexing.take, shape=(1 << 22, 128), axis=0, count=COUNT)),
    "columns": (1.3, partial(indexing.take, shape=(16384, 4096), axis=1, count=2048)),
    "backward": (5, partial(indexing.zipf_backward, shape=(50_000, 128), count=COUNT)),
    "python": (2, partial(samplers.normal_from_python, count=1024)),
    "python_choice": (2, partial(weights.choice_from_python, count=1000, size=64)),
}

HEADLINE = {"cpu": CPU, "cuda": CUDA}

# These run on the CPU, and have no target.
FURTHER = {
    "poisson1e6": counts.row("poisson", 1_000_000),
    "negative_binomial_each": counts.row("negative_binomial", (0.5, 50), 0.3),
    "binomial": counts.row("binomial", 100, 0.3),
    "binomial_each": counts.row("binomial", (1, 1000), 0.3),
    **continuous.ROWS,
    "choice_distinct": weights.distinct,
    "unigram64": partial(weights.unigram, dtype="int64"),
    "logits_top_k": partial(weights.logits, top_k=50),
    "logits_top_p": partial(weights.logits, top_p=0.9),
    **classes.ROWS,
    "backward_add": indexing.adding_backward,
    **fusions.ROWS,
    **orders.ROWS,
}
