"""choice: its exact laws, its errors, and the pitfalls of weights."""

import bisect
import collections
import itertools
import math

import numpy as np
import pytest
from cases import random_bits
from fit import ALARM, count_pvalue, fit_counts
from harness import abi
from harness.backends import allocate
from harness.dtypes import FLOATS, assert_same_bits, cast
from harness.library import CallError, Count, Type

both_ways = pytest.mark.parametrize("replace", [True, False])


def choose(backend, a, size, p=None, **arguments):
    a = Count(a) if isinstance(a, int) else a
    return backend("choice", a, p, size=tuple(np.atleast_1d(size).tolist()), **arguments)


def uneven(n):
    """Weights over three orders of magnitude, of which a tenth are 0."""
    rng = np.random.default_rng(0)
    return rng.integers(1, 32, n) ** 2.0 * (rng.integers(10, size=n) > 0)


def chance_in_turn(weights, order):
    left = weights.sum() - np.cumsum([0, *weights[list(order[:-1])]])
    return np.prod(weights[list(order)] / left)


@both_ways
@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize(("n", "size"), [(20, 7), (5000, 200), (5000, 2600)])
def test_checksum_of_draws(everywhere, golden, n, size, weighted, replace):
    p = uneven(n) if weighted else None
    picks = choose(everywhere, n, size, p, replace=replace, seed=5)
    assert picks.min() >= 0
    assert picks.max() < n
    assert replace or np.unique(picks).size == size
    assert not weighted or p[picks].all()
    golden(f"choice-{n}-{size}-weighted={weighted}-replace={replace}", picks)


@both_ways
@pytest.mark.parametrize("weighted", [True, False])
def test_threads(cpu, weighted, replace):
    p = uneven(700_000) if weighted else None
    one, three = (
        choose(cpu, 700_000, 270_000, p, replace=replace, context={"num_threads": threads})
        for threads in (1, 3)
    )
    assert_same_bits(one, three)


@both_ways
@pytest.mark.parametrize("dtype", ["bool", "bfloat16", "float32", "int64"])
def test_slices_of_a_tensor(everywhere, dtype, replace):
    a = random_bits((9, 2, 3), dtype)
    for p in (None, np.arange(9.0)):
        picks = choose(everywhere, 9, (2, 4), p, replace=replace)
        assert_same_bits(choose(everywhere, a, (2, 4), p, replace=replace), a[picks])


@both_ways
@pytest.mark.parametrize("dtype", [*FLOATS, "uint8", "int64"])
def test_dtypes_and_layouts_of_weights(everywhere, dtype, replace):
    weights = np.arange(200.0) % 17
    column = cast(np.stack([weights + 1, weights], axis=1), dtype)[:, 1]
    expected = choose(everywhere, 200, 30, weights, replace=replace)
    assert_same_bits(choose(everywhere, 200, 30, column, replace=replace), expected)


# With replacement.


def test_uniform_has_no_modulo_bias(fastest):
    assert fit_counts(np.bincount(choose(fastest, 3 << 30, 300_000) >> 30)) > ALARM


@pytest.mark.parametrize("weights", [[0.33, 0.34, 0, 0.33], [0, 1e300, 1e300, 0], [5e-324, 1e-323]])
def test_weighted_law(fastest, weights):
    p = np.array(weights)
    picks = choose(fastest, p.size, 10**6, p)
    assert fit_counts(np.bincount(picks, minlength=p.size), p / p.max()) > ALARM


def test_weighted_law_of_many(fastest):
    p = uneven(300)
    assert fit_counts(np.bincount(choose(fastest, 300, 5 * 10**6, p), minlength=300), p) > ALARM


GUIDED = {
    "uneven": uneven(100_000) ** 4,
    "equal": np.ones(1 << 15),
    "sum that rounds to under a power of two": np.r_[1 - 2.0**-53, np.full(30, 2.0**-55)],
    "runs of zeros": np.arange(30_000) // 500 % 2 * 1.0,
    "one giant": np.r_[np.ones(9000), 1e4, np.ones(9000)],
    "few": np.array([0, 3, 0, 0, 1.0, 0]),
}


@pytest.mark.parametrize("name", GUIDED)
def test_guide_table_changes_no_draw(everywhere, fastest, name):
    """The oracle searches exact sums with the same words. Fifty draws build no table."""
    p, draws = GUIDED[name], 20_000
    picks = choose(everywhere, p.size, draws, p)
    words = fastest("random_randint", low=0, high=1 << 32, shape=(draws, 2), dtype="int64")
    scale = 62 - math.frexp(np.cumsum(p)[-1])[1]
    sums = list(itertools.accumulate(int(math.ldexp(weight, scale)) for weight in p))
    targets = [(high << 32 | low) * sums[-1] >> 64 for high, low in words.tolist()]
    assert picks.tolist() == [bisect.bisect_right(sums, target) for target in targets]
    assert_same_bits(choose(everywhere, p.size, 50, p), picks[:50])


def test_count_beyond_32_bits(everywhere):
    assert fit_counts(np.bincount(choose(everywhere, 5 << 32, 2000) >> 32, minlength=5)) > ALARM


def test_more_classes_than_a_float_counts(fastest):
    n = (1 << 24) + (1 << 20)
    picks = choose(fastest, n, 10**5, np.broadcast_to(np.float32(1), n))
    assert fit_counts(np.bincount(picks * 10 // n)) > ALARM
    assert fit_counts(np.bincount(picks[picks > 1 << 24] % 4)) > ALARM


# Without replacement.


@pytest.mark.parametrize("weights", [None, [1.0, 2, 3, 4]])
def test_all_orders_of_three_from_four(fastest, weights):
    p = weights and np.array(weights)
    seen = collections.Counter(
        tuple(choose(fastest, 4, 3, p, replace=False, seed=seed)) for seed in range(5500)
    )
    orders = list(itertools.permutations(range(4), 3))
    chances = [chance_in_turn(np.ones(4) if p is None else p, order) for order in orders]
    assert seen.keys() == set(orders)
    assert fit_counts([seen[order] for order in orders], chances) > ALARM


@pytest.mark.parametrize("scale", [1, 1e-318, 1e305])
@pytest.mark.parametrize("size", [1, 40, 9000])
def test_threshold_loses_no_key(fastest, size, scale):
    """Half of the weights or more are drawn by sorting all keys, with no threshold."""
    p = uneven(20_000) * scale
    for seed in range(10):
        few, half = (
            choose(fastest, p.size, k, p, replace=False, seed=seed) for k in (size, 10_000)
        )
        assert_same_bits(few, half[:size])


def test_few_of_many_follow_their_weights(fastest):
    """So few are drawn that the weights that are left hardly change."""
    p = 1.0 + np.arange(2_000_000) % 4
    assert (
        fit_counts(np.bincount(choose(fastest, p.size, 20_000, p, replace=False) % 4), p[:4])
        > ALARM
    )


def test_tiny_weights_are_not_starved(fastest):
    p = np.zeros(1000)
    p[[10, 20, 30, 40, 50]] = 1e300, 1e300, 1, 1e-300, 3e-300
    picks = np.array([choose(fastest, 1000, 5, p, replace=False, seed=s) for s in range(400)])
    assert (np.sort(picks[:, :2]) == [10, 20]).all()
    assert (picks[:, 2] == 30).all()
    assert (np.sort(picks[:, 3:]) == [40, 50]).all()
    assert count_pvalue((picks[:, 3] == 50).sum(), 400, 0.75) > ALARM


def test_all_of_a_count(fastest):
    n = 1 << 16
    picks = choose(fastest, n, n, replace=False)
    assert_same_bits(np.sort(picks), np.arange(n))
    assert fit_counts(np.bincount(np.arange(n) * 16 // n * 16 + picks * 16 // n)) > ALARM


@pytest.mark.parametrize("size", [499, 500, 501])
def test_distinct_by_table_and_by_sort(everywhere, size):
    """From a tenth of the count on, a CPU follows the shuffle in a table."""
    whole = choose(everywhere, 5000, 5000, replace=False)
    assert_same_bits(choose(everywhere, 5000, size, replace=False), whole[:size])


def test_few_of_a_trillion(everywhere, fastest):
    picks = choose(everywhere, 10**12, 1000, replace=False)
    assert np.unique(picks).size == 1000
    assert fit_counts(np.bincount(picks // 10**11)) > ALARM
    types = [Type.of(Count(10**12)), Type.of(None), Type.of(picks)]
    with fastest.session() as session:
        params = {"size": (1000,), "replace": False}
        size = fastest.operators["choice"].workspace_size(
            session.context, types, params, session.device_type
        )
    assert size < 60 * 1000


# Errors.


@both_ways
@pytest.mark.parametrize("n", [9, 5000])
@pytest.mark.parametrize("bad", [-1.0, np.nan, np.int64(-1).view(np.float64), np.inf])
def test_first_bad_weight_is_named(everywhere, bad, n, replace):
    p = np.ones(n)
    p[n // 2 :] = bad
    with pytest.raises(CallError, match=rf"p\[{n // 2}\] is {bad:g}, but a weight must be finite"):
        choose(everywhere, n, 2, p, replace=replace)


@both_ways
@pytest.mark.parametrize(("n", "size"), [(0, 0), (3, 0), (3, 1), (500, 2)])
def test_no_positive_weight(everywhere, n, size, replace):
    with pytest.raises(CallError, match="some_weight_positive"):
        choose(everywhere, n, size, np.zeros(n), replace=replace)


@pytest.mark.parametrize("n", [4, 500])
def test_too_few_positive_weights(everywhere, n):
    p = np.zeros(n)
    p[1:3] = 10, 3
    assert set(choose(everywhere, n, 2, p, replace=False)) == {1, 2}
    with pytest.raises(CallError, match=r"4 draws .* as many weights above 0, but there are 2"):
        choose(everywhere, n, 4, p, replace=False)


@pytest.mark.parametrize(("n", "rule"), [(0, "something_to_draw"), (3, "shape_fits_population")])
def test_too_few_to_draw_from(everywhere, backend, n, rule):
    assert choose(everywhere, n, 0, replace=False).shape == (0,)
    with pytest.raises(CallError, match=rule):
        choose(backend, n, 5, replace=False, out=allocate((5,), "int64"))


def test_inference(operators):
    infer, count = operators["choice"].infer, Type.of(Count(5))
    status, (_, p, out) = infer([count, Type("float32"), Type()], {"size": (2, 3)})
    assert (status, p, out) == (abi.Status.OK, Type("float32", (5,)), Type("int64", (2, 3)))
    with pytest.raises(CallError, match="'p'") as error:
        infer([count, Type("float32", (4,)), Type()], {})
    assert error.value.status == abi.Status.SHAPE


def test_inference_refuses_more_distinct_draws_than_there_are(operators):
    infer, types = operators["choice"].infer, [Type.of(Count(3)), Type.of(None), Type()]
    assert infer(types, {"size": (5,)})[0] == abi.Status.OK
    assert infer(types, {"size": (3,), "replace": False})[0] == abi.Status.OK
    with pytest.raises(CallError, match="too few for 5 draws") as error:
        infer(types, {"size": (5,), "replace": False})
    assert error.value.status == abi.Status.SHAPE
