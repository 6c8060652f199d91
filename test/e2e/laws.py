"""Each law's oracle, and the parameters at which it is tested."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from harness.dtypes import FLOATS, numpy_dtype
from scipy import integrate, stats

WIDE = ["float32", "float64"]


class Beta:
    """SciPy's, but from the far end near 1, where a float64 is too coarse for a bin's edge."""

    takes_long_doubles = True

    def __init__(self, a, b):
        self.a, self.b = a, b

    def support(self):
        return 0, 1

    def cdf(self, x):
        near, far = np.float64(x), np.float64(1 - x)
        from_one = stats.beta.sf(far, self.b, self.a)
        return np.where(x < 0.75, stats.beta.cdf(near, self.a, self.b), from_one)


class Uniform:
    """The sampler excludes `high`, also after rounding."""

    def __init__(self, low, high):
        self.cdf = stats.uniform(low, high - low).cdf
        self.support = lambda: (low, np.nextafter(high, low))


class TruncatedNormal:
    """SciPy's, but integrated from a bound where its differences of logarithms would cancel."""

    def __init__(self, loc, scale, low, high):
        self.support = lambda: (low, high)
        self.start, end = (low - loc) / scale, (high - loc) / scale
        self.cdf = stats.truncnorm(self.start, end, loc, scale).cdf
        self.low, self.scale, self.length = low, scale, (high - low) / scale
        if np.ndim(loc) == 0 and (self.start > 100 or self.length < 1e-4):
            self.cdf = np.vectorize(self.integrated)

    def mass(self, length):
        length = min(length, 100 / abs(self.start))
        return integrate.quad(lambda y: np.exp(-y * (self.start + y / 2)), 0, length, epsabs=0)[0]

    def integrated(self, x):
        return self.mass((x - self.low) / self.scale) / self.mass(self.length)


class NearlyNormal:
    """Edgeworth's series from SciPy's moments, where its own sums give up beyond 4.5 sigma.

    At z standard deviations the relative error is about z^6 skew^2 / 72.
    """

    def __init__(self, law):
        self.support = law.support
        self.mean, self.variance, self.skew = law.stats("mvs")
        self.half_step = 0
        if hasattr(law, "pmf"):
            self.pmf, self.half_step = law.pmf, 0.5

    def cdf(self, x):
        z = (x - self.mean + self.half_step) / np.sqrt(self.variance)
        return stats.norm.cdf(z) - stats.norm.pdf(z) * (z * z - 1) * self.skew / 6


def at_any_width(family):
    def oracle(*params):
        law = family(*params)
        return NearlyNormal(law) if np.all(law.var() > 1e7) else law

    return oracle


def generalized_negative_binomial(mu, alpha):
    if np.all(alpha * mu < 1e-9):
        return stats.poisson(mu)
    return stats.nbinom(1 / alpha, 1 / (1 + mu * alpha))


@dataclass
class Law:
    names: tuple
    oracle: Callable
    # Parameters by the dtypes that resolve the law there. Together they lie on both sides of
    # every switch of method.
    any_dtype: list
    wide: list = field(default_factory=list)
    double: list = field(default_factory=list)
    # For each parameter, a range that crosses the switches: see `spread`.
    ranges: list = field(default_factory=list)
    counts: bool = False
    # The first parameter is a whole number.
    trials: bool = False

    def regimes(self, dtype):
        wide = self.wide if dtype in (*WIDE, "int32", "int64") else []
        return [*self.any_dtype, *wide, *(self.double if dtype in ("float64", "int64") else [])]

    @property
    def dtypes(self):
        return [*FLOATS, "int32", "int64"] if self.counts else FLOATS

    def spread(self, count, seed=0):
        """Parameters for each element: log-uniform in a positive range, and else uniform."""
        rng = np.random.default_rng(seed)
        first, *others = [
            np.exp(rng.uniform(*np.log([low, high]), count))
            if low > 0
            else rng.uniform(low, high, count)
            for low, high in self.ranges
        ]
        return [np.floor(first) if self.trials else first, *others]


def located(family):
    return Law(("loc", "scale"), family, [(0, 1), (-3, 2.5)], ranges=[(-5, 5), (0.1, 10)])


def shaped(family, any_dtype, wide):
    return Law(("a",), family, [(a,) for a in any_dtype], [(a,) for a in wide], ranges=[(0.5, 50)])


LAWS = {
    "uniform": Law(
        ("low", "high"), Uniform, [(0, 1), (-3, 5)], [(-7.3, 0.1)], ranges=[(-9, 0), (0.1, 9)]
    ),
    "normal": located(stats.norm),
    "exponential": Law(
        ("lam",), lambda lam: stats.expon(scale=1 / lam), [(1,), (8,)], ranges=[(1e-3, 1e3)]
    ),
    "gamma": Law(
        ("alpha", "beta"),
        at_any_width(lambda alpha, beta: stats.gamma(alpha, scale=beta)),
        [(2.5, 1), (0.5, 1), (3, 0.25)],
        [(alpha, 1) for alpha in (1e-4, 0.01, 0.999, 1, 30, 256, 257, 65536, 65537, 1e8)],
        [(1e15, 1)],
        [(0.2, 1e6), (0.1, 10)],
    ),
    "beta": Law(
        ("a", "b"),
        Beta,
        [(2, 5), (0.5, 0.5), (1, 1)],
        [
            *[(0.999, 1), (0.3, 7), (7, 0.3), (0.01, 0.01), (1e-4, 3e-4), (1e6, 3e6), (0.5, 1e20)],
            *[(1e7, 2), (2**-51, 2**-49), (2**-52, 2**-51), (2**-101, 2**-99), (1e-100, 3e-100)],
        ],
        [(1e10, 3e10), (3, 1e100)],
        [(0.2, 1e3), (0.2, 1e3)],
    ),
    "lognormal": Law(
        ("mean", "sigma"),
        lambda mean, sigma: stats.lognorm(sigma, scale=np.exp(mean)),
        [(0, 1), (2, 0.25)],
        [(-10, 30)],
        ranges=[(-5, 5), (0.1, 5)],
    ),
    "laplace": located(stats.laplace),
    "logistic": located(stats.logistic),
    "gumbel": located(stats.gumbel_r),
    "rayleigh": Law(
        ("scale",), lambda scale: stats.rayleigh(scale=scale), [(1,), (30,)], ranges=[(0.1, 10)]
    ),
    "weibull": shaped(stats.weibull_min, [1.5, 0.5], [0.01, 1, 1000]),
    "pareto": shaped(stats.lomax, [3, 0.5], [0.01, 1e6, 1e20]),
    "power": shaped(lambda a: Beta(a, 1), [3, 0.5], [1e-3, 1, 1e6]),
    "truncated_normal": Law(
        ("loc", "scale", "low", "high"),
        TruncatedNormal,
        [(0, 1, -2, 2), (1, 2, 1, 1e300), (3, 0.5, -1, 0.5), (0, 1, -1, 1)],
        [
            *[(0, 1, -0.48, 9), (0, 1, -0.46, 9), (0, 1, -9, 0.48), (0, 1, -9, 0.46)],
            *[(0, 1, -1.25, 1.26), (0, 1, -1.25, 1.24), (0, 1, -1e300, 1e300)],
            *[(0, 1, -0.01, 9), (0, 1, 0.34, 2.9), (0, 1, -9, -0.36)],
            # Where the decay passes log(2), and then 1.
            *[(0, 1, 1, 1.54), (0, 1, 1, 1.55), (0, 1, 1, 1.73), (0, 1, 1, 1.74)],
            *[(0, 1, -50, -40), (-1e6, 1, 0, 1), (-1e30, 2, 0, 1e-29), (-5, 1, 0, 1e-30)],
            (5, 1e30, -1e-20, 1e-20),
        ],
        [(0, 1, 1000, 1e300), (0, 1, 3, 3 + 1e-6), (-1e200, 1, 0, 1)],
        [(-6, 6), (0.3, 5), (-3, 0), (0.01, 5)],
    ),
    "bernoulli": Law(
        ("p",), stats.bernoulli, [(0.3,), (0.5,), (1e-4,), (0.999,)], ranges=[(0, 1)], counts=True
    ),
    # Rejection takes over from inversion at a rate of 8e6. For scalars a table replaces both, up
    # to a variance of about 21,000.
    "poisson": Law(
        ("lam",),
        at_any_width(stats.poisson),
        [(4,), (100,)],
        [(lam,) for lam in (1e-4, 10, 20, 64, 1000, 20_000, 22_000, 1e6, 8e6, 8.1e6)],
        [(1e10,), (1e15,)],
        [(0.01, 1e5)],
        counts=True,
    ),
    # Here rejection takes over at a mean of 10.
    "binomial": Law(
        ("n", "p"),
        at_any_width(stats.binom),
        [(20, 0.5), (700, 0.1)],
        [(1, 0.3), (19, 0.5), (100, 0.901), (100, 0.899), (41, 0.51), (8e4, 0.5), (9e4, 0.5)],
        [(1e15, 9e-15), (1e15, 2e-14), (1e15, 0.3), (1e12, 1 - 2**-35)],
        [(1, 1e5), (0, 1)],
        counts=True,
        trials=True,
    ),
    # These mix Poisson laws by a gamma law, and so have the switches of both.
    "negative_binomial": Law(
        ("k", "p"),
        stats.nbinom,
        [(5, 0.3), (0.5, 0.5)],
        [(1e-3, 0.01), (1, 0.02), (1, 0.01), (65536, 0.999), (65537, 0.5)],
        [(1, 1e-13)],
        [(0.1, 1e3), (0.01, 1)],
        counts=True,
    ),
    "generalized_negative_binomial": Law(
        ("mu", "alpha"),
        generalized_negative_binomial,
        [(4, 0.5), (30, 0)],
        [(9, 1e-30), (2, 40), (1000, 1e-3), (1e4, 1)],
        ranges=[(0.1, 1e3), (1e-3, 10)],
        counts=True,
    ),
}


def call_form(run, form, law, values, dtype, count, **arguments):
    """`count` samples from one form of a law, with the same parameters for each."""
    if form == "sample":
        inputs = [np.full(count, value, np.float64) for value in values]
        return run(f"sample_{law}", *inputs, dtype=dtype, **arguments)
    params = dict(zip(LAWS[law].names, values, strict=True))
    if form == "like":
        return run(f"random_{law}_like", np.empty(count, numpy_dtype(dtype)), **params, **arguments)
    return run(f"random_{law}", shape=(count,), dtype=dtype, **params, **arguments)
