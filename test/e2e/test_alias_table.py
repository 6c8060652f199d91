"""alias_table, by rebuilding the probabilities exactly."""

from fractions import Fraction

import numpy as np
import pytest
from fit import ALARM, fit_counts
from harness.dtypes import FLOATS, INTEGERS, cast
from harness.library import CallError

ONE = 2**63
RNG = np.random.default_rng(1)
WEIGHTS = {
    "pitfall": [0.1, 0.6, 0.2, 0.1],
    "one": [3.0],
    "equal": [0.1] * 777,
    "nearly equal": 1 + RNG.integers(3, size=500) * 2.0**-52,
    "zeros": [0, 0.33, 0.34, 0, 0.33, 0],
    "some just fill their slots": np.tile([2.0, 1, 2, 2, 3, 2, 0, 4], 1024),
    "one positive": np.eye(1, 3000, 1500)[0],
    "extreme": [1e300, 1e-300, 1e308, 1e308, 1],
    "subnormal": [5e-324, 1e-323, 0],
    "random": RNG.random(5000),
    "rising": np.arange(4097.0) ** 3,
    "falling": np.arange(1.0, 4097) ** -0.75,
    "one light": np.r_[np.ones(3000), 0],
    "sparse": RNG.random(3000) ** 40 * (RNG.random(3000) < 0.3),
}


def check_table(weights, threshold, alias):
    n = len(weights)
    assert threshold.min() >= 0 and alias.min() >= 0 and alias.max() < n
    masses = [0] * n
    for slot, (kept, other) in enumerate(zip(threshold.tolist(), alias.tolist(), strict=True)):
        assert (kept == ONE - 1) == (other == slot)
        masses[slot] += kept
        masses[other] += ONE - kept
    exact = [Fraction(float(weight)) for weight in weights]
    total = sum(exact)
    for mass, weight in zip(masses, exact, strict=True):
        chance = weight / total
        bound = (16 + 2 * n * chance) / 2**60 if weight else 0
        assert abs(Fraction(mass, n * ONE) - chance) <= bound


@pytest.mark.parametrize("name", WEIGHTS)
def test_probabilities_are_rebuilt(everywhere, name):
    weights = np.array(WEIGHTS[name])
    check_table(weights, *everywhere("alias_table", weights))


@pytest.mark.parametrize("dtype", [*FLOATS, *INTEGERS])
def test_a_column_of_any_dtype(everywhere, dtype):
    weights = np.random.default_rng(2).integers(100, size=(70, 3))
    threshold, alias = everywhere("alias_table", cast(weights, dtype)[:, 1], dtype="int32")
    assert alias.dtype == np.int32
    check_table(weights[:, 1], threshold, alias)


def test_many_tiles(fastest):
    weights = np.random.default_rng(3).permutation(np.arange(1.0, 70_001) ** -0.75)
    check_table(weights, *fastest("alias_table", weights, context={"num_threads": 4}))


def test_narrow_thresholds(everywhere):
    wide, alias = everywhere("alias_table", WEIGHTS["sparse"])
    narrow, same_alias = everywhere("alias_table", WEIGHTS["sparse"], threshold_dtype="int32")
    assert narrow.dtype == np.int32
    assert (narrow == wide >> 32).all() and (same_alias == alias).all()


@pytest.mark.parametrize("threshold_dtype", ["int32", "int64"])
def test_it_feeds_unigram_candidates(fastest, threshold_dtype):
    weights = np.array([5, 0, 1, 30, 2, 12])
    table = fastest("alias_table", weights, threshold_dtype=threshold_dtype)
    drawn = fastest("unigram_candidates", *table, shape=(10**6,))
    counts = np.bincount(drawn, minlength=6)
    assert counts[1] == 0
    assert fit_counts(counts[weights > 0], weights[weights > 0] / 50) > ALARM


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -2.0], r"weights\[1\] is -2, but a weight must be finite and at least 0"),
        ([1] * 5000 + [np.nan, -1], r"weights\[5000\] is nan"),
        ([np.inf], r"weights\[0\] is inf"),
        ([0.0, 0], "no weight .*is above 0"),
        ([], "'weights' has size 0, but the rule is n > 0"),
    ],
)
def test_bad_weights(everywhere, weights, message):
    with pytest.raises(CallError, match=message):
        everywhere("alias_table", np.array(weights))
