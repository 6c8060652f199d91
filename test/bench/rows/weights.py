"""Rows that draw from weights or logits, or put things in random order."""

from dataclasses import replace as with_fields
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import torch
import weight_peers
from harness.backends import allocate
from harness.library import Count
from jax_peers import jitted_with_keys
from scipy import stats
from workload import COUNT, Workload, size_text, uniform_input


def permutation(device, count=COUNT):
    out = allocate((count,), "int64")
    if device.xp is np:
        peers = device.with_generators(lambda rng: rng.permutation(count))
    else:
        peers = {(device.xp_name, "permutation"): partial(device.xp.random.permutation, count)}
    peers["PyTorch", "randperm"] = partial(torch.randperm, count, out=device.tensor(out))
    # Its sorts take far longer than any of its generators.
    peers |= jitted_with_keys(partial(jax.random.permutation, x=count), generators=["rbg"])

    def check(order):
        np.testing.assert_array_equal(np.sort(order), np.arange(count))
        assert stats.pearsonr(order, np.arange(count)).pvalue > 1e-6

    return Workload("permutation", "permutation", {"n": count}, (), out, check, peers)


def choice(device, count, size, replace):
    weights = np.random.default_rng(1).permutation(np.arange(1, count + 1) ** -0.75)
    p, out = (weights / weights.sum()).astype(np.float32), allocate((size,), "int64")
    in_xp = partial(weight_peers.choice_in_xp, device.array(p), size, replace)
    peers = device.with_generators(in_xp)
    peers["PyTorch", "multinomial"] = partial(
        torch.multinomial, device.tensor(p), size, replace, out=device.tensor(out)
    )
    peers |= jitted_with_keys(lambda key, p: jax.random.choice(key, count, (size,), replace, p), p)

    def check(picks):
        assert replace or np.unique(picks).size == size
        # Without replacement, the few heaviest weights are soon gone.
        heavy, places = count // 100, np.argsort(np.argsort(-weights))[picks[:COUNT]]
        light = np.cumsum(np.sort(weights)[::-1][heavy:])
        assert stats.kstest(light[places[places >= heavy] - heavy] / light[-1], "uniform")[1] > 1e-6

    drawn, among = size_text(size), size_text(count)
    title = f"choice, {drawn} draws from {among} weights"
    title = title if replace else f"choice, {drawn} of {among} weights, without replacement"
    params, inputs = {"size": (size,), "replace": replace}, (Count(count), p)
    return Workload(title, "choice", params, inputs, out, check, peers, max(count, size))


def choice_from_python(device, count, size):
    work = choice(device, count, size, replace=False)
    return with_fields(work, title=f"{work.title}, one Python call", elements=1, from_python=True)


def distinct(device, n=10**12, size=1 << 16):
    def check(picks):
        assert np.unique(picks).size == size
        assert stats.kstest(picks / n, "uniform").pvalue > 1e-6

    peers = device.with_generators(lambda rng: rng.choice(n, size, replace=False))
    title, params = "choice, 2^16 of 10^12 without replacement", {"size": (size,), "replace": False}
    out = allocate((size,), "int64")
    return Workload(title, "choice", params, (Count(n), None), out, check, peers)


def unigram(device, dtype="int32", draws=COUNT, classes=COUNT):
    chance = uniform_input((classes,), seed=2)
    alias = np.random.default_rng(1).integers(classes, size=classes, dtype=np.int32)
    threshold = (chance * -float(np.iinfo(dtype).min)).astype(dtype)

    def in_torch(chance, alias, slot, coin):
        kept = coin.uniform_() < chance.index_select(0, slot.random_(classes))
        return torch.where(kept, slot, alias.index_select(0, slot))

    def in_jax(key, chance, alias):
        for_slot, for_coin = jax.random.split(key)
        slot = jax.random.randint(for_slot, (draws,), 0, classes)
        kept, other = (t.at[slot].get(mode="promise_in_bounds") for t in (chance, alias))
        return jnp.where(jax.random.uniform(for_coin, (draws,)) < kept, slot, other)

    def check(drawn):
        law = (chance + np.bincount(alias, 1 - chance, classes)) * (draws / classes)
        counts = np.bincount(drawn, minlength=classes)
        # Classes of about the same probability share a cell.
        cells = np.argsort(law).reshape(1024, -1)
        assert stats.chisquare(counts[cells].sum(1), law[cells].sum(1)).pvalue > 1e-6

    out = allocate((draws,), "int32")
    peers = jitted_with_keys(in_jax, chance, alias)
    tables = map(device.array, (chance, alias))
    peers |= device.with_generators(
        partial(weight_peers.alias_draws_in_xp, device.xp, *tables, draws)
    )
    for_torch = map(device.tensor, (chance, alias, out, np.empty(draws, np.float32)))
    peers["PyTorch", "index_select"] = partial(in_torch, *for_torch)
    title = f"unigram_candidates, a table of {size_text(classes)} {dtype}"
    return Workload(title, "unigram_candidates", {}, (threshold, alias), out, check, peers)


def logits(device, rows=32, classes=1 << 17, **filters):
    scores = 3 * np.random.default_rng(1).standard_normal((rows, classes), np.float32)
    tensor, array = device.tensor(scores), device.array(scores)

    def in_xp(rng):
        sums = device.xp.exp(array - array.max(1, keepdims=True)).cumsum(1)
        return (sums < rng.random((rows, 1), np.float32) * sums[:, -1:]).sum(1)

    peers = {("PyTorch", "cumsum"): partial(weight_peers.logits_in_torch, tensor, **filters)}
    if not filters:
        peers["PyTorch", "multinomial"] = lambda: torch.multinomial(tensor.softmax(1), 1)
        peers |= jitted_with_keys(jax.random.categorical, scores) | device.with_generators(in_xp)

    def check(drawn):
        # Tilting N(0, 9) by exp(x) moves its mean to 9, and filters move it further.
        assert scores[np.arange(rows), drawn].mean() > 6

    title = ", ".join(
        [f"sample_logits, {rows} x {classes}", *(f"{k} {v}" for k, v in filters.items())]
    )
    inputs, out = (scores, None, None), allocate((rows,), "int64")
    return Workload(title, "sample_logits", filters, inputs, out, check, peers, scores.size)
