"""The same arguments give the same shape, dtype and law."""

import mxnet as mx
import numpy as np
import pytest
from fit import ALARM
from peer import assert_same_type, theirs
from scipy import stats

COUNT = 100_000
# `sample_X` takes these in order. No arguments compares the defaults.
LAWS = {
    "uniform": [{"low": -3, "high": 5}],
    "normal": [{"loc": -3, "scale": 2.5}],
    "gamma": [{"alpha": 0.5, "beta": 3}, {"alpha": 30, "beta": 0.25}],
    "exponential": [{"lam": 8}],
    "poisson": [{"lam": 4}, {"lam": 100}],
    "negative_binomial": [{"k": 5, "p": 0.3}, {"k": 1, "p": 0.02}],
    "generalized_negative_binomial": [{"mu": 4, "alpha": 0.5}, {"mu": 30, "alpha": 0}],
}
CASES = [(law, params) for law in LAWS for params in LAWS[law]]
DEFAULTS = [(law, {}) for law in LAWS]
NUMPY_LAWS = {
    "beta": {"a": 2.0, "b": 0.7},
    "gumbel": {"loc": -3.0, "scale": 2.5},
    "logistic": {"loc": -3.0, "scale": 2.5},
    "lognormal": {"mean": 2.0, "sigma": 0.25},
    "pareto": {"a": 3.0},
    "power": {"a": 3.0},
    "rayleigh": {"scale": 30.0},
    "weibull": {"a": 1.5},
}


def agreement(first, second):
    """The p-value of Kolmogorov and Smirnov's test, which ties only make more lenient."""
    return stats.ks_2samp(first.ravel(), second.ravel(), method="asymp").pvalue


def assert_same_law(actual, expected):
    assert_same_type(actual, expected)
    assert agreement(actual, expected) > ALARM


def test_a_rate_that_is_two_percent_off_shows(ours):
    actual = ours("random_poisson", lam=10.2, shape=(COUNT,))
    assert agreement(actual, theirs("random_poisson", lam=10, shape=(COUNT,))) < ALARM


@pytest.mark.parametrize("dtype", [{}, {"dtype": "float64"}])
@pytest.mark.parametrize(("law", "params"), CASES + DEFAULTS)
def test_random(ours, law, params, dtype):
    arguments = {"shape": (4, COUNT // 4), **params, **dtype}
    assert_same_law(ours(f"random_{law}", **arguments), theirs(f"random_{law}", **arguments))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize(("law", "params"), CASES)
def test_like(ours, law, params, dtype):
    data = np.zeros((4, COUNT // 4), dtype)
    expected = theirs(f"random.{law}_like", data, **params)
    assert_same_law(ours(f"random_{law}_like", data, **params), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("law", LAWS)
def test_sample(ours, law, dtype):
    inputs = np.array([list(params.values()) for params in LAWS[law]], dtype).T.copy()
    results = [run(f"sample_{law}", *inputs, shape=(4, COUNT // 4)) for run in (ours, theirs)]
    for actual, expected in zip(*results, strict=True):
        assert_same_law(actual, expected)


@pytest.mark.parametrize("dtype", [{}, {"dtype": "int64"}])
def test_randint(ours, dtype):
    arguments = {"low": -3, "high": 9, "shape": (COUNT,), **dtype}
    assert_same_law(ours("random_randint", **arguments), theirs("random_randint", **arguments))


@pytest.mark.parametrize("law", NUMPY_LAWS)
def test_laws_of_the_numpy_interface(ours, law):
    expected = getattr(mx.np.random, law)(**NUMPY_LAWS[law], size=(COUNT,)).asnumpy()
    assert_same_law(ours(f"random_{law}", **NUMPY_LAWS[law], shape=(COUNT,)), expected)


def test_categorical(ours):
    weights = np.array([[0.1, 0.6, 0, 0.3], [0.25, 0.25, 0.25, 0.25]], np.float32)
    arguments = {"shape": (COUNT,), "get_prob": True}
    classes, logs = ours("sample_categorical", weights, **arguments)
    their_classes, their_logs = theirs("sample_multinomial", weights, **arguments)
    assert_same_type(logs, their_logs)
    for row in range(2):
        assert_same_law(classes[row], their_classes[row])
        for each in np.unique(classes[row]):
            expected = their_logs[row][their_classes[row] == each][0]
            np.testing.assert_allclose(logs[row][classes[row] == each], expected, rtol=1e-6)


def test_multinomial(ours):
    chances = [0.1, 0.6, 0.3]
    expected = mx.np.random.multinomial(20, chances, size=(COUNT,)).asnumpy()
    actual = ours("multinomial", np.array(20), np.array(chances), shape=(COUNT,), dtype="int64")
    for column in range(3):
        assert_same_law(actual[:, column], expected[:, column])


@pytest.mark.parametrize("chances", [None, np.array([0.1, 0.6, 0, 0.3], np.float32)])
def test_choice(ours, chances):
    p = None if chances is None else mx.np.array(chances)
    expected = mx.np.random.choice(4, (COUNT,), p=p).asnumpy()
    assert_same_law(ours("choice", np.arange(4), chances, size=(COUNT,)), expected)


def test_choice_without_replacement(ours):
    chances = np.array([0.1, 0.6, 0.05, 0.25], np.float32)
    p, draws = mx.np.array(chances), range(3000)
    expected = np.array([mx.np.random.choice(4, (2,), False, p).asnumpy() for _ in draws])
    arguments = {"size": (2,), "replace": False}
    actual = np.array([ours("choice", np.arange(4), chances, seed=s, **arguments) for s in draws])
    assert_same_law(actual @ [4, 1], expected @ [4, 1])


def test_shuffle(ours):
    rows, draws = np.arange(6, dtype=np.float32).reshape(3, 2), range(3000)
    expected = np.array([theirs("shuffle", rows) for _ in draws])
    actual = np.array([ours("shuffle", rows, seed=seed) for seed in draws])
    assert_same_law(
        actual.reshape(-1, 6) @ 6 ** np.arange(6), expected.reshape(-1, 6) @ 6 ** np.arange(6)
    )


def test_zipfian(ours):
    classes, arguments = np.array([0, 7, 49]), {"num_sampled": COUNT, "range_max": 50}
    actual = ours("rand_zipfian", classes, **arguments)
    expected = theirs("contrib.rand_zipfian", classes, **arguments)
    assert_same_law(actual[0], expected[0])
    np.testing.assert_allclose(actual[1], expected[1], rtol=1e-12)
    np.testing.assert_allclose(np.unique(actual[2]), np.unique(expected[2]), rtol=1e-12)
