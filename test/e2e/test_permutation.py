"""permutation and shuffle: every order equally likely."""

import itertools

import numpy as np
import pytest
from cases import random_bits
from fit import ALARM, ALARM_SIGMAS, fit_counts
from harness.backends import allocate
from harness.dtypes import assert_same_bits
from harness.library import CallError, Type

ONE_BUCKET = 1 << 16


@pytest.mark.parametrize("n", [0, 1, 2, 1025, ONE_BUCKET, ONE_BUCKET + 1])
def test_checksum_of_an_order(everywhere, golden, n):
    order = everywhere("permutation", n=n, seed=3)
    assert_same_bits(np.sort(order), np.arange(n))
    golden(f"permutation-{n}", order)


def test_all_orders_of_five(fastest):
    orders = [fastest("permutation", n=5, seed=seed).tobytes() for seed in range(7200)]
    counts = np.unique(orders, return_counts=True)[1]
    assert counts.size == 120
    assert fit_counts(counts) > ALARM


@pytest.mark.parametrize("n", [ONE_BUCKET, 1 << 20])
def test_long_order_has_no_pattern(fastest, n):
    order = fastest("permutation", n=n)
    assert fit_counts(np.bincount(np.arange(n) * 16 // n * 16 + order * 16 // n)) > ALARM
    # Every ranking of four neighbours, which a stable pass alone would leave ascending.
    rankings = np.argsort(order.reshape(-1, 4)) @ 4 ** np.arange(4)
    counts = np.unique(rankings, return_counts=True)[1]
    assert counts.size == 24
    assert fit_counts(counts) > ALARM
    # Buckets of fixed sizes or members would tie neighbours together.
    assert abs(np.corrcoef(order[:-1], order[1:])[0, 1]) * n**0.5 < ALARM_SIGMAS


@pytest.mark.parametrize("rejected", [False, True])
def test_rare_words(everywhere, fastest, rejected):
    """With a seed that gives some swap a word for which Lemire's method must divide."""
    choices = np.arange(1, ONE_BUCKET + 1)
    for seed in itertools.count():
        # The swaps draw from the second site.
        arguments = {"shape": (ONE_BUCKET,), "dtype": "int64", "seed": seed, "offset": 1}
        words = fastest("random_randint", low=0, high=1 << 32, **arguments)
        picks, low = np.divmod(words * choices, 1 << 32)
        redrawn = np.flatnonzero(low < (1 << 32) % choices)
        if (low < choices).any() and redrawn.size == rejected:
            break
    expected = list(range(ONE_BUCKET))
    for j, pick in enumerate(picks.tolist()):
        expected[j], expected[pick] = expected[pick], expected[j]
    # Another pick in one swap exchanges two or three values.
    wrong = np.count_nonzero(everywhere("permutation", n=ONE_BUCKET, seed=seed) != expected)
    assert wrong in ((2, 3) if rejected else (0,))


def test_threads_and_strides(cpu):
    n = 300_001
    expected = cpu("permutation", n=n, context={"num_threads": 1})
    column = allocate((n, 2), "int64")[::-1, 1]
    assert_same_bits(cpu("permutation", n=n, out=column, context={"num_threads": 3}), expected)


@pytest.mark.parametrize("dtype", ["bool", "float16", "int32", "float64"])
@pytest.mark.parametrize("shape", [(0, 2), (300,), (70, 2, 3), (4, 0)])
def test_shuffle_takes_the_permutation(everywhere, shape, dtype):
    data = random_bits(shape, dtype)
    order = everywhere("permutation", n=len(data), seed=9)
    assert_same_bits(everywhere("shuffle", data, seed=9), data[order])


def test_too_long_an_order(fastest):
    with fastest.session() as session, pytest.raises(CallError, match=r"fewer than 2\^32 places"):
        fastest.operators["permutation"].workspace_size(
            session.context, [Type("int64", (1 << 32,))], {"n": 1 << 32}, session.device_type
        )
