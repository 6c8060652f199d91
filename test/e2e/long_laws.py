"""The checks of test_laws.py over billions of samples. `./dev statistics` runs them."""

import numpy as np
import pytest
from fit import ALARM, Histogram, count_pvalue
from harness import abi
from harness.backends import allocate
from laws import LAWS, call_form
from scipy import stats
from test_laws import REGIMES, label, seed  # noqa: F401

BATCH = 2**20


class UnitGrid:
    """The stated law of a float32 on [0, 1): each multiple of 2^-24. So many samples reach 0."""

    def support(self):
        return 0, 1 - 2**-24

    def cdf(self, x):
        return (np.floor(x * 2**24) + 1) / 2**24


@pytest.mark.parametrize("form", ["random", "sample"])
@pytest.mark.parametrize(("law", "dtype", "values"), REGIMES, ids=label)
def test_regime(fastest, seed, law, dtype, values, form):  # noqa: F811
    rng = abi.Rng(seed)
    pilot = call_form(fastest, form, law, values, dtype, 8 * BATCH, rng=rng)
    is_unit_grid = (law, dtype, values) == ("uniform", "float32", (0, 1))
    histogram = Histogram(pilot, UnitGrid() if is_unit_grid else LAWS[law].oracle(*values))
    for _ in range(2**7):
        histogram.add(call_form(fastest, form, law, values, dtype, BATCH, rng=rng))
    assert histogram.pvalue() > ALARM


def test_far_normal_tails(fastest):
    """About 28 of 2^32 lie beyond 5.8, which a radius from 24 bits cannot reach."""
    out, rng, beyond = allocate((BATCH,), "float32"), abi.Rng(seed=6), 0
    for _ in range(2**32 // BATCH):
        fastest("random_normal", out=out, rng=rng)
        if max(out.max(), -out.min()) > 5.8:
            beyond += (abs(out) > 5.8).sum()
    assert count_pvalue(beyond, 2**32, 2 * stats.norm.sf(5.8)) > ALARM
