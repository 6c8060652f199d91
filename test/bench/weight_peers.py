"""The peers' quickest ways to draw from weights, where they have no one function for it."""

import numpy as np
import torch


def choice_in_xp(weights, size, replace, rng):
    if replace:
        sums = weights.cumsum(dtype=np.float64)
        return sums.searchsorted(rng.random(size) * sums[-1])
    keys = rng.standard_exponential(weights.size, np.float32) / weights
    return keys.argpartition(size - 1)[:size]


def alias_draws_in_xp(xp, chance, alias, shape, rng):
    slot = rng.integers(0, alias.size, shape)
    kept = rng.random(shape, np.float32) < chance.take(slot)
    return xp.where(kept, slot, alias.take(slot))


def zipfian_in_numpy(count, classes, rng):
    """The classes, and how often each is expected."""
    span = np.log1p(classes)
    ranks = np.floor(np.exp(rng.random(count) * span))
    return ranks.astype(np.int64) - 1, np.log1p(1 / ranks) * (count / span)


def logits_in_torch(logits, top_k=0, top_p=1):
    """It inverts the running sums, which is several times quicker than torch.multinomial."""
    order = None
    if top_k:
        logits, order = logits.topk(top_k)
    elif top_p < 1:
        logits, order = logits.sort(descending=True)
    sums = logits.softmax(1).cumsum_(1)
    drawn = torch.searchsorted(sums, torch.rand_like(sums[:, -1:]) * top_p * sums[:, -1:])
    return drawn if order is None else order.gather(1, drawn)
