"""Elements, calls and seeds give independent samples."""

import numpy as np
import pytest
from fit import ALARM, combine
from harness import abi
from laws import LAWS, WIDE, call_form
from scipy import stats

COUNT = 200_000
CLASSES = 8


def classify(samples):
    """Into classes of about equal size, or fewer where values repeat."""
    edges = np.unique(np.sort(samples)[COUNT // CLASSES :: COUNT // CLASSES])
    return np.searchsorted(edges[edges < samples.max()], samples)


def independence(first, second, lags):
    """The p-value of a contingency table for each lag, which sees more than a correlation."""
    first, second = classify(first), classify(second)
    rows, columns = first.max() + 1, second.max() + 1
    assert min(rows, columns) > 1
    pairs = (first * columns + np.roll(second, lag) for lag in lags)
    tables = (np.bincount(pair, minlength=rows * columns).reshape(rows, -1) for pair in pairs)
    return combine(*(stats.chi2_contingency(table).pvalue for table in tables))


@pytest.mark.parametrize("form", ["random", "sample"])
@pytest.mark.parametrize("dtype", WIDE)
@pytest.mark.parametrize("law", LAWS)
def test_elements_calls_and_seeds(fastest, law, dtype, form):
    rng, values = abi.Rng(seed=8), LAWS[law].any_dtype[0]
    first, next_call, next_seed = (
        call_form(fastest, form, law, values, dtype, COUNT, rng=state)
        for state in (rng, rng, abi.Rng(seed=9))
    )
    # Neighbours share a block, a vector, a chunk or a tile.
    assert independence(first, first, [*range(1, 9), 16, 64, 256, 1024, 4096]) > ALARM
    assert independence(first, next_call, range(-8, 9)) > ALARM
    assert independence(first, next_seed, range(-8, 9)) > ALARM


def test_a_slight_dependence_shows():
    first, second = np.random.default_rng(0).standard_normal((2, COUNT))
    assert independence(first, second, range(-8, 9)) > ALARM
    # One value in 50 shares its size, but not its sign, so the correlation is still 0.
    second[3::50] = np.copysign(first[::50], second[3::50])
    assert independence(first, second, range(-8, 9)) < ALARM


@pytest.mark.parametrize("how", ["calls", "seeds"])
def test_streams_share_no_value(backend, how):
    params = {"low": -(2**63), "high": 2**63 - 1, "dtype": "int64", "shape": (COUNT,)}
    rng = abi.Rng(seed=8)
    states = (rng, rng if how == "calls" else abi.Rng(seed=9))
    values = np.concatenate([backend("random_randint", rng=state, **params) for state in states])
    assert (np.diff(np.sort(values)) != 0).all()
