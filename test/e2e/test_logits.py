"""sample_logits against a softmax and filters that NumPy computes by sorting."""

import numpy as np
import pytest
from fit import ALARM, count_pvalue, fit_counts
from harness import abi
from harness.dtypes import FLOATS, assert_same_bits, cast, widen
from harness.library import CallError
from scipy.special import softmax

ROW = np.array([1.5, -np.inf, 0, 2, -1, 0.5, -0.0, -2.5, 1], np.float32)


def chances(logits, temperature=1, top_k=0, top_p=1):
    logits = widen(logits)
    if 0 < top_k < logits.size:
        logits = np.where(logits >= np.sort(logits)[-top_k], logits, -np.inf)
    shares = softmax(logits / temperature)
    if top_p < 1:
        order = np.argsort(-logits)
        last = order[np.searchsorted(shares[order].cumsum(), top_p)]
        shares[logits < logits[last]] = 0
    return shares


def sample(run, logits, **params):
    """Without seeds and offsets."""
    return run("sample_logits", logits, None, None, **params)


def draw(run, row, count, **params):
    return sample(run, np.broadcast_to(row, (count, row.size)), **params)


FILTERS = [
    {},
    {"temperature": 0.7},
    {"temperature": 1e30},
    {"top_k": 3},
    # The two zeros tie.
    {"top_k": 5},
    {"top_k": 100},
    {"top_p": 0.7},
    {"top_k": 4, "top_p": 0.75, "temperature": 2},
]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("params", FILTERS, ids=str)
def test_law_of_a_short_row(fastest, params, dtype):
    drawn = draw(fastest, ROW.astype(dtype), 100_000, **params)
    assert fit_counts(np.bincount(drawn, minlength=ROW.size), chances(ROW, **params)) > ALARM


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    "params", [{}, {"top_k": 40}, {"top_p": 0.3}, {"top_k": 900, "top_p": 0.1}], ids=str
)
def test_law_of_a_long_row(fastest, params, dtype):
    row = cast(np.random.default_rng(0).standard_normal(3333), dtype)
    expected = chances(row, **params)
    drawn = draw(fastest, row, 5000, **params)
    assert expected[drawn].all()
    # By position, which spans columns and chunks, and by size.
    for order in (np.arange(row.size), np.argsort(widen(row))):
        groups = np.empty(row.size, int)
        groups[order] = expected[order].cumsum() / expected.sum() * 7.999
        assert (
            fit_counts(np.bincount(groups[drawn], minlength=8), np.bincount(groups, expected))
            > ALARM
        )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("classes", [40, 2500])
def test_filters_keep_exactly_their_classes(everywhere, classes, dtype):
    """The logits are neighbouring floats, so that the last digit of the cutoff counts."""
    ranks = np.random.default_rng(1).permutation(classes)
    row = (-1 - ranks * np.finfo(dtype).eps).astype(dtype)
    for params in ({"top_k": 3}, {"top_p": 2.5 / classes}):
        assert np.unique(ranks[draw(everywhere, row, 30, **params)]).tolist() == [0, 1, 2]


@pytest.mark.parametrize("live", [2, 60, 1024, 1025, 5000])
def test_top_k_when_the_largest_crowd_into_few_columns_or_tie(everywhere, fastest, live):
    """Up to 1024 classes that may be kept are copied out of the row first."""
    row = np.full(6000, -np.inf, np.float32)
    places = np.arange(6 * 1024).reshape(6, -1).T.ravel() + 3
    places = places[places < row.size][:live]
    row[places] = 0
    row[places[1::20]] = 1
    for top_k in (3, 400, 512, 513):
        expected = chances(row, top_k=top_k)
        assert expected[draw(everywhere, row, 2, top_k=top_k)].all()
        drawn = draw(fastest, row, 2000, top_k=top_k)
        assert expected[drawn].all()
        assert (
            count_pvalue(
                row[drawn].sum(), drawn.size, 1 - expected[row == 0].sum() / expected.sum()
            )
            > ALARM
        )


def test_row_with_more_than_a_million_classes(fastest):
    row = np.full(2**20 + 5000, -np.inf, np.float32)
    live = [7, 7 + 1024 * 500, 7 + 2**20, 7 + 2**20 + 4096, 2**20 + 4999]
    row[live] = 0
    assert np.unique(draw(fastest, row, 80)).tolist() == live


@pytest.mark.parametrize("logit", [1000, -1000, 3e38, -3e38])
def test_extreme_logits_are_uniform(everywhere, logit):
    drawn = draw(everywhere, np.full(5, logit, np.float32), 300)
    assert fit_counts(np.bincount(drawn, minlength=5)) > ALARM


@pytest.mark.parametrize("params", [{"top_k": 1}, {"top_p": 1e-300}, {"temperature": 5e-324}])
def test_limits_give_the_largest(everywhere, params):
    logits = np.random.default_rng(2).standard_normal((3, 2, 1500), np.float32)
    assert_same_bits(sample(everywhere, logits, **params), logits.argmax(-1))


def test_zero_temperature_gives_the_first_largest(everywhere):
    logits = np.random.default_rng(3).integers(500, size=(9, 2500)).astype(np.float16)
    assert_same_bits(sample(everywhere, logits, temperature=0), logits.argmax(-1))


def test_each_row_has_its_own_parameters(everywhere):
    logits = np.random.default_rng(4).standard_normal((12, 300), np.float32)
    rows = np.array([(1, 0, 1), (0, 0, 1), (0.5, 7, 1), (2, 50, 0.4)] * 3)
    temperature, top_k, top_p = rows[:, 0], rows[:, 1].astype(np.int32), rows[:, 2]
    mixed = everywhere("sample_logits_tensors", logits, None, None, temperature, top_k, top_p)
    for kind in range(4):
        params = {"temperature": temperature[kind], "top_k": top_k[kind], "top_p": top_p[kind]}
        assert_same_bits(mixed[kind::4], sample(everywhere, logits, **params)[kind::4])


def test_row_with_a_seed_draws_as_it_would_alone(everywhere, fastest):
    rng = np.random.default_rng(5)
    logits = rng.standard_normal((20, 300), np.float32)
    seeds, offsets = rng.integers(2**64 - 9, size=(2, 20), dtype=np.uint64)
    drawn = everywhere(
        "sample_logits", logits, seeds.view(np.int64), offsets.view(np.int64), seed=99
    )
    for row, seed, offset, expected in zip(logits, seeds, offsets, drawn, strict=True):
        assert sample(fastest, row, seed=int(seed), offset=int(offset)) == expected


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("classes", [1, 3, 16, 33, 48, 49])
def test_short_rows_draw_together_as_each_would_alone(everywhere, fastest, classes, dtype):
    rng, rows = np.random.default_rng(classes), 700
    # Rounding makes ties.
    logits = np.round(2 * rng.standard_normal((rows, classes)), 1).astype(dtype)
    logits[:, 1:][rng.random((rows, classes - 1)) < 0.1] = -np.inf
    choices = {"temperature": [0, 0.5, 1, 9], "top_k": [0, 1, 2, 20], "top_p": [0.3, 0.9, 1, 1]}
    settings = {name: rng.choice(values, rows) for name, values in choices.items()}
    seeds = np.arange(rows)
    offsets = np.zeros_like(seeds)
    drawn = everywhere("sample_logits_tensors", logits, seeds, offsets, *settings.values())
    for row in range(rows):
        own = {name: values[row].item() for name, values in settings.items()}
        assert sample(fastest, logits[row], seed=row, **own) == drawn[row]


@pytest.mark.parametrize(
    ("bad", "message"), [(np.inf, r"logits\[700, 0\] is inf, "), (-np.inf, "row 700 is -inf")]
)
def test_bad_short_rows(everywhere, bad, message):
    logits = np.zeros((2000, 3), np.float32)
    logits[700] = bad
    logits[701::2], logits[702::2] = np.nan, -np.inf
    with pytest.raises(CallError, match=message):
        sample(everywhere, logits)


@pytest.mark.parametrize(
    ("place", "bad", "message"),
    [
        ((2, slice(None)), np.nan, r"logits\[2, 0\] is nan, "),
        ((slice(1, 3), [1500]), np.inf, r"logits\[1, 1500\] is inf, "),
        ((1, [1030, 1023]), np.nan, r"logits\[1, 1023\] is nan, "),
        (slice(2, 4), -np.inf, "every logit of row 2 is -inf"),
    ],
)
def test_bad_logits(everywhere, place, bad, message):
    logits = np.zeros((4, 2000), np.float32)
    logits[place] = bad
    with pytest.raises(CallError, match=message) as error:
        sample(everywhere, logits, top_p=0.5)
    assert error.value.status == abi.Status.VALUE


@pytest.mark.parametrize(
    ("name", "bad"), [("temperature", -1), ("top_k", -1), ("top_p", 0), ("top_p", 1.5)]
)
def test_bad_parameters(everywhere, name, bad):
    logits = np.zeros((3, 4), np.float32)
    with pytest.raises(CallError, match=f"{name} is {bad}, "):
        sample(everywhere, logits, **{name: bad})
    rows = {"temperature": np.ones(3), "top_k": np.ones(3, np.int64), "top_p": np.ones(3)}
    rows[name][2] = bad
    with pytest.raises(CallError, match=rf"{name}\[2\] is {bad}, "):
        everywhere("sample_logits_tensors", logits, None, None, *rows.values())


def test_empty_axes(everywhere):
    assert sample(everywhere, np.zeros((0, 5), np.float32)).shape == (0,)
    with pytest.raises(CallError, match="some_class"):
        sample(everywhere, np.zeros((5, 0), np.float32))


@pytest.mark.parametrize("dtype", FLOATS)
def test_checksum(backend, golden, dtype):
    logits = cast(np.arange(12 * 2500).reshape(12, -1) ** 2 % 1021 / 200, dtype)
    for threads, order in [(1, "C"), (3, "F")]:
        given, context = np.array(logits, order=order), {"num_threads": threads}
        drawn = [sample(backend, given, context=context, **f) for f in (FILTERS[1], FILTERS[-1])]
        golden(f"sample_logits-{dtype}", np.array(drawn))
