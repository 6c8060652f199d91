"""How NumPy, CuPy and PyTorch sample each law. Parameters are in opkiln's order.

Gamma's scale is left out, which favours the peers.
"""

from functools import partial

import numpy as np
import torch
from torch import distributions


def standard_gamma(out, alpha, rng):
    if out.flags.c_contiguous and out.dtype in (np.float32, np.float64):
        return rng.standard_gamma(alpha, out.shape, out.dtype, out)
    return rng.standard_gamma(alpha, out.shape)


def in_xp(law, out, params):
    """A function of a Generator, or None if that lacks the law."""
    first, last, shape = params[0], params[-1], out.shape
    special = {
        "bernoulli": lambda rng: rng.random(shape, np.float32) < first,
        "binomial": lambda rng: rng.binomial(np.int64(first), last, shape),
        "exponential": lambda rng: rng.exponential(1 / first, shape),
        "gamma": partial(standard_gamma, out, first),
        "generalized_negative_binomial": lambda rng: rng.negative_binomial(
            1 / last, 1 / (1 + first * last), shape
        ),
        "randint": lambda rng: rng.integers(first, last, shape, out.dtype),
        "truncated_normal": None,
    }
    return special.get(law, lambda rng: getattr(rng, law)(*params, size=shape))


def truncated_by_inversion(out, loc, scale, low, high):
    """Quicker than torch.nn.init.trunc_normal_, which also takes scalars only."""
    start, end = (torch.erf((bound - loc) / (scale * 2**0.5)) for bound in (low, high))
    torch.lerp(start, end, out.uniform_(), out=out).erfinv_().mul_(scale).mul_(2**0.5).add_(loc)
    return out.clamp_(low, high)


def in_place(law, out, params):
    """A law that PyTorch lacks is written with its in-place operators."""
    first, last = params[0], params[-1]

    def minus_exponential():
        # Its exponential_ is several times slower than this.
        return out.uniform_().log_()

    if not torch.is_tensor(first) and law in ("uniform", "normal", "randint"):
        return partial(getattr(out, "random_" if law == "randint" else f"{law}_"), *params)
    return {
        "bernoulli": lambda: out.bernoulli_(first),
        "exponential": lambda: minus_exponential().div_(-first),
        "gumbel": lambda: minus_exponential().neg_().log_().neg_().mul_(last).add_(first),
        "logistic": lambda: out.uniform_().logit_().mul_(last).add_(first),
        "lognormal": lambda: out.normal_().mul_(last).add_(first).exp_(),
        "normal": lambda: out.normal_().mul_(last).add_(first),
        "pareto": lambda: minus_exponential().div_(first).neg_().expm1_(),
        "power": lambda: out.uniform_().pow_(1 / first),
        "rayleigh": lambda: minus_exponential().mul_(-2).sqrt_().mul_(first),
        "truncated_normal": partial(truncated_by_inversion, out, *map(torch.as_tensor, params)),
        "uniform": lambda: out.uniform_().mul_(last - first).add_(first),
        "weibull": lambda: minus_exponential().neg_().pow_(1 / first),
    }.get(law)


def fresh(law, out, params):
    """These take one set of parameters for each element, and allocate their result."""
    spread = [
        (p if torch.is_tensor(p) else torch.tensor(float(p))).expand(out.shape) for p in params
    ]
    first, last = spread[0], spread[-1]
    families = {
        "beta": distributions.Beta,
        "gumbel": distributions.Gumbel,
        "laplace": distributions.Laplace,
    }
    if law in families:
        return families[law](*spread).sample
    return {
        "binomial": partial(torch.binomial, first, last),
        "gamma": partial(torch._standard_gamma, first),
        "negative_binomial": lambda: torch.poisson(
            torch._standard_gamma(first).mul_((1 - last) / last)
        ),
        "poisson": partial(torch.poisson, first),
    }.get(law)


def in_torch(law, out, params):
    """Its calls by peer and method. The parameters are all numbers, or all tensors."""
    methods = {"in place": in_place(law, out, params), "fresh": fresh(law, out, params)}
    return {("PyTorch", name): call for name, call in methods.items() if call}
