"""Cases for the operators that draw from weights, or put things in random order."""

from functools import partial

import numpy as np
import torch
import weight_peers
from harness.backends import allocate
from harness.dtypes import FLOATS, NAMES
from harness.library import Count
from scipy.stats import sampling
from workload import Workload

from corners.dice import without_ones
from corners.peers import bind_peers

WIDE = ["float32", "float64"]
RNG = np.random.Generator(np.random.SFC64(1))


def drawn(operator, params, inputs, out, in_numpy, in_torch, more_outputs=()):
    peers = bind_peers(in_numpy, in_torch, out, *inputs)
    return Workload("", operator, params, inputs, out, lambda _: None, peers, None, more_outputs)


def rows_of_classes(dice):
    """Numbers of rows, of classes, and of draws from each row."""
    classes = dice.side(dice.count)
    draws = dice.side(dice.count // classes)
    return dice.count // classes // draws, classes, draws


def permutation(dice):
    n = dice.count
    ways = [lambda _: RNG.permutation(n)], [lambda out: torch.randperm(n, out=out)]
    return drawn("permutation", {"n": n}, (), dice.output((n,), "int64"), *ways)


def shuffle(dice):
    inner, dtype = dice.side(dice.count), dice.dtype(NAMES)
    shape = (dice.count // inner, *without_ones(inner))
    in_numpy = [lambda _, data: RNG.permutation(data)]
    in_torch = [lambda out, data: torch.index_select(data, 0, torch.randperm(shape[0]), out=out)]
    inputs, out = (dice.whole_numbers(shape, dtype),), dice.output(shape, dtype)
    return drawn("shuffle", {}, inputs, out, in_numpy, in_torch)


def choice(dice):
    replace, inner = dice.pick(True, False), dice.pick(None, dice.side(dice.count))
    most = dice.count // (inner or 1)
    n, size = dice.pick((most, dice.size(most)), (dice.size(most), most))
    size, after = size if replace else min(size, n), without_ones(inner or 1)
    dtype = dice.dtype(NAMES) if inner else "int64"
    a = dice.whole_numbers((n, *after), dtype) if inner else Count(n)
    p = dice.weights(n, dice.dtype(WIDE)) if dice.pick(True, False) else None

    def in_numpy(_, a, p):
        if p is None:
            picks = RNG.choice(n, size, replace)
        else:
            picks = weight_peers.choice_in_xp(p, size, replace, RNG)
        return a.take(picks, 0) if inner else picks

    def in_torch(_, a, p):
        if p is None:
            picks = torch.randint(n, (size,)) if replace else torch.randperm(n)[:size]
        else:
            picks = torch.multinomial(p, size, replace)
        return a.index_select(0, picks) if inner else picks

    params, out = {"size": (size,), "replace": replace}, dice.output((size, *after), dtype)
    return drawn("choice", params, (a, p), out, [in_numpy], [in_torch])


def sample_categorical(dice):
    rows, classes, draws = rows_of_classes(dice)
    in_numpy = [lambda _, p: weight_peers.choice_in_xp(p[0], draws, True, RNG)] * (rows == 1)
    in_torch = [lambda _, p: torch.multinomial(p, draws, True)]
    inputs = (dice.weights((rows, classes), dice.dtype(FLOATS)),)
    params, out = {"shape": (draws,)}, dice.output((rows, draws), "int32")
    return drawn("sample_categorical", params, inputs, out, in_numpy, in_torch, (None,))


def sample_logits(dice):
    classes = dice.side(dice.count)
    shape = (dice.count // classes, classes)
    filters = dice.pick({}, {"top_k": dice.size(min(classes, 100))}, {"top_p": 0.9})
    logits = dice.input(3 * dice.rng.standard_normal(shape, np.float32), dice.dtype(FLOATS))
    in_torch = [lambda _, logits, *absent: weight_peers.logits_in_torch(logits, **filters)[:, 0]]
    out = dice.output(shape[:1], "int64")
    return drawn("sample_logits", filters, (logits, None, None), out, [], in_torch)


def multinomial(dice):
    rows, classes, draws = rows_of_classes(dice)
    p = dice.weights((rows, classes), "float64")
    chances = (p / p.sum(1, keepdims=True))[:, None]
    in_numpy = [lambda _, n, p: RNG.multinomial(n, chances, (rows, draws))]
    inputs, out = (np.array(dice.size(10**4)), p), dice.output((rows, draws, classes), "int64")
    return drawn("multinomial", {"shape": (draws,), "dtype": "int64"}, inputs, out, in_numpy, [])


def dirichlet(dice):
    rows, classes, draws = rows_of_classes(dice)
    dtype, shape = dice.dtype(WIDE), (rows, draws, classes)
    alpha = dice.input(10 ** dice.rng.uniform(-1, 1, (rows, classes)), dtype)
    in_numpy = [lambda _, alpha: RNG.dirichlet(alpha[0], draws)] * (rows == 1)
    in_torch = [lambda _, alpha: torch._sample_dirichlet(alpha[:, None].expand(shape))]
    params, out = {"shape": (draws,), "dtype": dtype}, dice.output(shape, dtype)
    return drawn("dirichlet", params, (alpha,), out, in_numpy, in_torch)


def rand_zipfian(dice):
    count, classes = dice.count, dice.size(10**9)
    in_numpy = [lambda *_: weight_peers.zipfian_in_numpy(count, classes, RNG)[0]]
    params, out = {"num_sampled": count, "range_max": classes}, allocate((count,), "int64")
    expected = allocate((), "float64"), allocate((count,), "float64")
    return drawn("rand_zipfian", params, (np.array(0),), out, in_numpy, [], expected)


def alias_table(dice):
    """Neither peer builds one, so SciPy stands in for NumPy."""
    weights = dice.weights(dice.count, dice.dtype(WIDE))
    threshold, alias = (allocate(weights.shape, "int64") for _ in range(2))
    in_scipy = [lambda _, weights: sampling.DiscreteAliasUrn(weights, random_state=RNG)]
    return drawn("alias_table", {}, (weights,), threshold, in_scipy, [], (alias,))


def unigram_candidates(dice, like=False):
    classes, dtype = dice.size(dice.count), dice.dtype(["int32", "int64"])
    row = dice.side(dice.count)
    shape = (dice.count // row, row)
    chance = dice.rng.random(classes, np.float32)
    threshold = (chance * -float(np.iinfo(dtype).min)).astype(dtype)
    alias = dice.rng.integers(classes, size=classes, dtype=dtype)
    in_numpy = [lambda *_: weight_peers.alias_draws_in_xp(np, chance, alias, shape, RNG)]
    operator, params, inputs = "unigram_candidates", {"shape": shape}, (threshold, alias)
    if like:
        data = allocate(shape[:1], "int64")
        operator, params, inputs = f"{operator}_like", {"shape": shape[1:]}, (*inputs, data)
    return drawn(operator, params, inputs, dice.output(shape, "int64"), in_numpy, [])


CASES = {
    make.__name__: make
    for make in (
        *(permutation, shuffle, choice, sample_categorical, sample_logits, multinomial),
        *(dirichlet, rand_zipfian, alias_table, unigram_candidates),
    )
} | {"unigram_candidates_like": partial(unigram_candidates, like=True)}
