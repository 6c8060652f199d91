"""unigram_candidates against its parts, and against the exact law."""

import numpy as np
import pytest
from harness import abi
from harness.backends import allocate
from harness.dtypes import assert_same_bits
from harness.library import CallError, Type
from scipy import stats

ONE = 2**63


def random_table(n, dtype="int64"):
    rng = np.random.default_rng(n)
    return rng.integers(ONE, size=n), rng.integers(n, size=n).astype(dtype)


def coins(backend, shape, seed, offset):
    """63 bits: 16 from the site `offset`, and the rest from the next."""
    # The third site of philox_words draws 16 bits, and the second 64.
    high = backend("philox_words", shape=shape, seed=seed, offset=offset - 2)[2]
    low = backend("philox_words", shape=shape, seed=seed, offset=offset)[1]
    return high << 47 | (low.view(np.uint64) >> 17).astype(np.int64)


@pytest.mark.parametrize("alias_dtype", ["int32", "int64"])
@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("shape", [(), (0, 4), (3, 1367)])
def test_parts_called_in_turn(backend, alias_dtype, dtype, shape):
    threshold, alias = random_table(1000, alias_dtype)
    rng = abi.Rng(seed=3, offset=9)
    slots = backend("random_randint", low=0, high=1000, shape=shape, dtype="int64", rng=rng)
    kept = coins(backend, shape, 3, rng.offset) < backend("take", threshold, slots)
    expected = np.where(kept, slots, backend("take", alias, slots)).astype(dtype)

    own_rng = abi.Rng(seed=3, offset=9)
    actual = backend("unigram_candidates", threshold, alias, shape=shape, dtype=dtype, rng=own_rng)
    assert_same_bits(actual, expected)
    assert own_rng.offset == rng.offset + 2


def test_int32_thresholds_are_the_leading_bits(everywhere):
    threshold, alias = random_table(300_000)
    narrow = (threshold >> 32).astype(np.int32)
    assert_same_bits(
        everywhere("unigram_candidates", narrow, alias, shape=(3000,)),
        everywhere("unigram_candidates", narrow.astype(np.int64) << 32, alias, shape=(3000,)),
    )


def test_exact_law(everywhere):
    """The table of the weights 0.1, 0.6, 0, 0.2 and 0.1."""
    threshold, alias = np.array([ONE // 2, 0, 0, 0, ONE // 2]), np.array([1, 1, 1, 3, 1])
    drawn = everywhere("unigram_candidates", threshold, alias, shape=(400_000,), seed=1)
    counts = np.bincount(drawn, minlength=5)
    assert counts[2] == 0
    expected = np.array([0.1, 0.6, 0.2, 0.1]) * drawn.size
    assert stats.chisquare(counts[[0, 1, 3, 4]], expected).pvalue > 1e-4


def test_threshold_counts_to_its_last_bit(everywhere):
    slot = everywhere("random_randint", low=0, high=2, dtype="int64")
    coin = int(coins(everywhere, (), 0, 4))
    for threshold, expected in [(coin, 1 - slot), (coin + 1, slot)]:
        assert everywhere("unigram_candidates", np.full(2, threshold), np.array([1, 0])) == expected


@pytest.mark.parametrize("n", [2**24 + 2**23 + 1, 2**31, 2**40 + 1])
def test_more_classes_than_a_float_holds(everywhere, n):
    always, never = (np.broadcast_to(np.int64(t), (n,)) for t in (ONE - 1, 0))
    last = np.broadcast_to(np.int64(n - 1), (n,))
    arguments = {"shape": (5000,), "dtype": "int32" if n <= 2**31 else "int64"}
    slots = everywhere("random_randint", low=0, high=n, **arguments)
    assert_same_bits(everywhere("unigram_candidates", always, last, **arguments), slots)
    assert (everywhere("unigram_candidates", never, last, **arguments) == n - 1).all()


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        (0, -1, "threshold[5] is -1, but must not be negative [threshold_not_negative]"),
        (1, -1, "alias[5] is -1, but axis 0 of 'threshold' has size 9 [index_is_a_class]"),
        (1, 9, "alias[5] is 9, but axis 0 of 'threshold' has size 9 [index_is_a_class]"),
    ],
)
def test_bad_entry_is_an_error_when_drawn(everywhere, column, value, message):
    table = random_table(9)
    good = everywhere("unigram_candidates", *table, shape=(500,))
    first = everywhere("random_randint", low=0, high=9, shape=(500,)).tolist().index(5)
    table[column][5] = value
    assert_same_bits(everywhere("unigram_candidates", *table, shape=(first,)), good[:first])
    with pytest.raises(CallError) as error:
        everywhere("unigram_candidates", *table, shape=(first + 1,))
    assert str(error.value) == f"unigram_candidates: {message}"


@pytest.mark.parametrize(("n", "rule"), [(0, "table_not_empty"), (2**31 + 1, "classes_fit_dtype")])
def test_bad_size(everywhere, n, rule):
    column = np.broadcast_to(np.int64(0), (n,))
    with pytest.raises(CallError, match=rule):
        everywhere("unigram_candidates", column, column, dtype="int32")


@pytest.mark.parametrize(("batch", "shape"), [((4, 5), (3,)), ((70,), ()), ((), (2, 40))])
def test_like_appends_the_shape(everywhere, batch, shape):
    table, data = random_table(50), allocate(batch, "float16")
    assert_same_bits(
        everywhere("unigram_candidates_like", *table, data, shape=shape),
        everywhere("unigram_candidates", *table, shape=batch + shape),
    )


def test_shard(everywhere):
    table, data = random_table(50), allocate((3,), "int64")
    whole = everywhere("unigram_candidates", *table, shape=(6, 100))
    shard = ((6, 100), (2, 33))
    part = everywhere("unigram_candidates_like", *table, data, shape=(40,), shard=shard)
    assert_same_bits(part, whole[2:5, 33:73])


def test_no_workspace(backend):
    types = [Type("int64", (9,)), Type("int32", (9,)), Type("int64", (10**6,))]
    with backend.session() as session:
        operator = backend.operators["unigram_candidates"]
        assert operator.workspace_size(session.context, types, {}, session.device_type) == 0
