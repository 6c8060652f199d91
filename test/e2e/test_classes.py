"""Laws over classes: sample_categorical, multinomial, dirichlet and rand_zipfian."""

import itertools

import numpy as np
import pytest
from fit import ALARM, count_pvalue, fit, fit_counts
from harness import abi
from harness.dtypes import FLOATS, INTEGERS, assert_same_bits, cast, widen
from harness.library import CallError, Type
from laws import WIDE, Beta, at_any_width
from scipy import stats
from test_extreme_bits import STATES, at_block

WEIGHTS = np.array([[1, 6, 2, 0, 1], [0, 0, 3, 100, 7], [4, 4, 4, 4, 0.0]])


def long_row(classes):
    weights = np.random.default_rng(classes).uniform(1, 9, classes)
    weights[::7] = 0
    return weights


# sample_categorical


@pytest.mark.parametrize(
    "weights", [WEIGHTS, WEIGHTS * 1e-320, WEIGHTS * 1e306, long_row(3000)[None]]
)
def test_categorical_law(fastest, weights):
    drawn = fastest("sample_categorical", weights, shape=(10**6,), seed=1)
    for row, indices in zip(weights / weights.max(), drawn, strict=True):
        assert fit_counts(np.bincount(indices, minlength=row.size), row) > ALARM


def test_categorical_with_one_draw_a_row(fastest):
    drawn = fastest("sample_categorical", np.tile(WEIGHTS, (50_000, 1, 1)), seed=2)
    for row, indices in zip(WEIGHTS, drawn.T, strict=True):
        assert fit_counts(np.bincount(indices, minlength=row.size), row) > ALARM


def test_categorical_guides_each_row(everywhere):
    """A row with one draw gets no guide table, and takes the same bits."""
    weights = np.stack([long_row(700), long_row(700)[::-1] ** 9, np.eye(1, 700, 350)[0]])
    each_alone = np.broadcast_to(weights[:, None], (3, 200, 700))
    drawn = everywhere("sample_categorical", weights, shape=(200,))
    assert_same_bits(drawn, everywhere("sample_categorical", each_alone))


@pytest.mark.parametrize("dtype", [*FLOATS, *INTEGERS])
def test_categorical_is_alike_in_every_dtype(everywhere, dtype):
    expected = everywhere("sample_categorical", WEIGHTS, shape=(99,))
    assert expected.dtype == np.int32
    actual = everywhere("sample_categorical", cast(WEIGHTS.T, dtype).T, shape=(99,), dtype=dtype)
    assert_same_bits(actual, cast(expected, dtype))


def test_categorical_log_probabilities(everywhere):
    drawn, log_prob = everywhere("sample_categorical", WEIGHTS, shape=(99,), get_prob=True)
    assert_same_bits(drawn, everywhere("sample_categorical", WEIGHTS, shape=(99,)))
    chances = np.take_along_axis(WEIGHTS / WEIGHTS.sum(1, keepdims=True), drawn, 1)
    np.testing.assert_allclose(log_prob, np.log(chances), rtol=1e-7)


@pytest.mark.parametrize("bits", STATES)
def test_categorical_never_draws_a_zero_weight(everywhere, bits):
    weights = np.array([0, 0.33, 0.34, 0, 0.33, 0], np.float32)
    drawn = everywhere("sample_categorical", weights, **at_block(bits, 0, 2))
    assert drawn.tolist() == [1, 1] if bits == "zeros" else drawn.tolist() == [4, 4]


def test_categorical_reaches_every_class_of_a_long_row(fastest):
    """A float32 running sum would stall here, and a float32 index would skip the odd classes."""
    classes = 2**24 + 2**21
    weights = np.broadcast_to(np.float32(0.1), classes)
    drawn = fastest("sample_categorical", weights, shape=(100_000,))
    assert drawn.max() < classes
    assert fit_counts(np.bincount(drawn // (classes // 9) * 2 + drawn % 2)) > ALARM


@pytest.mark.parametrize(
    ("dtype", "classes"), [("int8", 128), ("uint8", 256), ("bfloat16", 257), ("float16", 2049)]
)
def test_categorical_refuses_a_dtype_that_skips_an_index(everywhere, dtype, classes):
    weights = np.zeros(classes + 1)
    weights[-2] = 1
    assert_same_bits(
        everywhere("sample_categorical", weights[:-1], shape=(1,), dtype=dtype),
        cast([classes - 1], dtype),
    )
    with pytest.raises(CallError, match=rf"has size {classes + 1}, .*\[classes_fit_dtype\]"):
        everywhere("sample_categorical", weights, dtype=dtype)


@pytest.mark.parametrize("shape", [(3,), (0,)])
@pytest.mark.parametrize(
    ("name", "inputs"), [("sample_categorical", []), ("multinomial", [np.array(5)])]
)
@pytest.mark.parametrize("bad", [-1, np.nan, np.inf, None])
def test_bad_weights(everywhere, name, inputs, bad, shape):
    weights = np.ones((4, 50))
    if bad is None:
        weights[2:], message = 0, "no weight of row 2 "
    else:
        weights[2, 40] = weights[3, 1] = bad
        message = rf"\[2, 40\] is {bad}, "
    with pytest.raises(CallError, match=message) as error:
        everywhere(name, *inputs, weights, shape=shape)
    assert error.value.status == abi.Status.VALUE


# multinomial


@pytest.mark.parametrize("weights", WEIGHTS)
def test_multinomial_gives_each_outcome_its_chance(fastest, weights):
    counts = fastest("multinomial", np.array(3), weights**0.25, shape=(200_000,), dtype="int32")
    outcomes = np.array(list(itertools.product(range(4), repeat=5)))
    possible = outcomes.sum(1) == 3
    chances = np.zeros(len(outcomes))
    chances[possible] = stats.multinomial(3, weights**0.25 / (weights**0.25).sum()).pmf(
        outcomes[possible]
    )
    observed = np.bincount(np.ravel_multi_index(counts.T, (4,) * 5), minlength=len(outcomes))
    assert fit_counts(observed, chances) > ALARM


def test_multinomial_marginals_are_binomial(fastest):
    trials = np.array([40, 10**4, 10**15])
    counts = fastest("multinomial", trials, WEIGHTS, shape=(100_000,), dtype="int64", seed=3)
    for n, weights, rows in zip(trials, WEIGHTS, counts, strict=True):
        assert (rows.sum(1) == n).all()
        assert not rows[:, weights == 0].any()
        for classes in ([2], [2, 4], [1, 3]):
            law = at_any_width(stats.binom)(float(n), weights[classes].sum() / weights.sum())
            assert fit(rows[:, classes].sum(1), law) > ALARM


@pytest.mark.parametrize("classes", [2, 3, 64, 65, 5001])
def test_multinomial_of_long_rows(everywhere, classes):
    weights = long_row(classes) + (classes == 2)
    counts = everywhere("multinomial", np.array(10**7), weights, shape=(2,), dtype="int64")
    for row in counts:
        assert row.sum() == 10**7
        assert fit_counts(row, weights) > ALARM


@pytest.mark.parametrize(
    ("n", "dtype", "message"),
    [
        (-1, "int32", r"n\[1\] is -1, "),
        (2.5, "int32", r"n\[1\] is 2.5, "),
        (np.nan, "int32", r"n\[1\] is nan, "),
        (np.inf, "int64", r"n\[1\] is inf, "),
        (1e11, "int32", "count_fits_dtype"),
    ],
)
def test_multinomial_refuses(everywhere, n, dtype, message):
    with pytest.raises(CallError, match=message):
        everywhere("multinomial", np.array([1, n, 3]), WEIGHTS, dtype=dtype)


# dirichlet

ALPHAS = np.array([[1, 1, 1, 1], [0.3, 2, 40, 0.9], [1e-4] * 4, [1e5, 3e5, 0.5, 1]])


@pytest.mark.parametrize("dtype", WIDE)
def test_dirichlet_law(fastest, dtype):
    samples = fastest("dirichlet", ALPHAS, shape=(200_000,), dtype=dtype, seed=4)
    for alpha, rows in zip(ALPHAS, samples, strict=True):
        # Under a half a share keeps its digits. Nearer to 1, it is too coarse for tiny shapes.
        for j in range(4):
            law = Beta(alpha[j], alpha.sum() - alpha[j])
            edges = np.array([1e-30, 1e-6, 0.01, 0.25, 0.5])
            below = (rows[:, j, None] < edges).sum(0)
            assert (count_pvalue(below, len(rows), law.cdf(edges)) > ALARM).all()
            assert alpha.min() < 0.1 or fit(rows[:, j], law) > ALARM
    # A split of the first two is independent of their sum.
    first, second = samples[1, :, :2].astype(np.float64).T
    split, total = first / (first + second), first + second
    assert fit(split[total < np.median(total)], Beta(*ALPHAS[1, :2])) > ALARM


def test_dirichlet_with_many_classes(fastest):
    samples = fastest("dirichlet", np.full(5000, 0.5), shape=(40,), seed=5)
    assert fit(samples[:, :2500], Beta(0.5, 2499.5)) > ALARM


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("classes", [4, 70])
@pytest.mark.parametrize("alpha", [5e-324, 1e-4, 1, 3e38])
def test_dirichlet_rows_sum_to_one(everywhere, alpha, classes, dtype):
    samples = widen(everywhere("dirichlet", np.full(classes, alpha), shape=(50,), dtype=dtype))
    ulp = {"float16": 2**-10, "bfloat16": 2**-7, "float32": 2**-21, "float64": 2**-50}[dtype]
    assert samples.min() >= 0
    np.testing.assert_allclose(samples.sum(1), 1, rtol=ulp)


def test_dirichlet_with_vanishing_shapes_picks_one_class(fastest):
    alpha = np.array([1.0, 2, 5])
    samples = fastest("dirichlet", alpha * 1e-300, shape=(50_000,))
    assert np.unique(samples).tolist() == [0, 1]
    assert fit_counts(samples.sum(0, dtype=np.float64), alpha) > ALARM


@pytest.mark.parametrize("bad", [0, -1, np.nan, np.inf, 1e39])
def test_dirichlet_refuses(everywhere, bad):
    alpha = np.ones((3, 4))
    alpha[1, 2] = alpha[2, 0] = bad
    with pytest.raises(CallError, match=rf"alpha\[1, 2\] is {bad:g}".replace("+", r"\+")):
        everywhere("dirichlet", alpha, shape=(5,))


# rand_zipfian


class Zipfian:
    def __init__(self, classes):
        self.classes = classes

    def support(self):
        return 0, self.classes - 1

    def cdf(self, c):
        return np.log1p(c + 1.0) / np.log1p(float(self.classes))

    def pmf(self, c):
        return np.log1p(1 / (c + 1.0)) / np.log1p(float(self.classes))


@pytest.mark.parametrize("classes", [2, 1000, 2**24, 2**24 + 1, 10**12, 2**63 - 1])
def test_zipfian_law(fastest, classes):
    drawn, *_ = fastest("rand_zipfian", np.array(0), num_sampled=10**6, range_max=classes)
    assert fit(drawn, Zipfian(classes)) > ALARM
    if classes > 2**53:
        assert fit_counts(np.bincount(drawn[drawn > 2**54] % 64, minlength=64)) > ALARM


@pytest.mark.parametrize("classes", [1, 50_000, 2**63 - 1])
def test_zipfian_expected_counts(everywhere, classes):
    true = np.array([[0, classes // 3, classes - 1]])
    drawn, of_true, of_drawn = everywhere("rand_zipfian", true, num_sampled=777, range_max=classes)
    np.testing.assert_allclose(of_true, 777 * Zipfian(classes).pmf(true), rtol=2e-15)
    np.testing.assert_allclose(of_drawn, 777 * Zipfian(classes).pmf(drawn), rtol=2e-15)


@pytest.mark.parametrize("bad", [-1, 10])
def test_zipfian_refuses_a_class_outside(everywhere, bad):
    with pytest.raises(
        CallError, match=rf"true_classes\[1\] is {bad} and range_max is 10"
    ) as error:
        everywhere("rand_zipfian", np.array([9, bad]), num_sampled=3, range_max=10)
    assert error.value.status == abi.Status.INDEX


# All four

CALLS = {
    "sample_categorical": ([WEIGHTS], {"shape": (7001,), "get_prob": True}),
    "multinomial": ([np.array([5, 300, 10**6]), WEIGHTS], {"shape": (3001,)}),
    "dirichlet": ([ALPHAS], {"shape": (3001,)}),
    "rand_zipfian": ([np.array([3])], {"num_sampled": 20_001, "range_max": 10**6}),
    "rand_zipfian-wide": ([np.array([3])], {"num_sampled": 9001, "range_max": 10**15}),
}


@pytest.mark.parametrize("case", CALLS)
def test_checksum(backend, golden, case):
    inputs, params = CALLS[case]
    for threads, order in [(1, "C"), (3, "F")]:
        given = [np.array(x, order=order) for x in inputs]
        outputs = backend(case.split("-")[0], *given, context={"num_threads": threads}, **params)
        golden(case, np.concatenate([np.ravel(out).view(np.uint8) for out in outputs]))


@pytest.mark.parametrize("name", ["sample_categorical", "multinomial", "dirichlet"])
def test_empty_axes(everywhere, name):
    trials = [np.array(5)] if name == "multinomial" else []
    assert everywhere(name, *trials, np.ones((0, 3)), shape=(2,)).shape[:2] == (0, 2)
    assert everywhere(name, *trials, np.ones((2, 3)), shape=(0,)).shape[:2] == (2, 0)
    with pytest.raises(CallError, match="some_class"):
        everywhere(name, *trials, np.ones((2, 0)))


@pytest.mark.parametrize(
    ("name", "known", "params", "expected"),
    [
        ("sample_categorical", [(None, 5), (2, None)], {"shape": (4,)}, [(2, 5), (2, 4)]),
        ("dirichlet", [None, (2, 4, 3)], {"shape": (4,)}, [(2, 3), (2, 4, 3)]),
        ("multinomial", [(2,), (None, 3)], {"shape": (4,)}, [(2,), (2, 3), (2, 4, 3)]),
        (
            "rand_zipfian",
            [(2, 3)],
            {"num_sampled": 7, "range_max": 9},
            [(2, 3), (7,), (2, 3), (7,)],
        ),
    ],
)
def test_inference(operators, name, known, params, expected):
    _, types = operators[name].infer([Type(None, shape) for shape in known], params)
    assert [t.shape for t in types[: len(expected)]] == expected
