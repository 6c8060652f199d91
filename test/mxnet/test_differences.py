"""Each difference from MXNet that docs/differences.md lists, as seen on both sides."""

import mxnet as mx
import numpy as np
import pytest
from harness.library import CallError, Type
from peer import theirs


def floats(*values):
    return np.array(values, np.float32)


THREE = floats(1, 2, 3)
ROWS = floats([1, 2, 3], [4, 5, 6])


@pytest.mark.parametrize(
    ("name", "inputs", "params", "their_result", "our_error"),
    [
        ("take", [THREE, floats(7)], {}, [3], "index_in_range"),
        ("pick", [ROWS, floats(7, 0)], {}, [3, 4], "index_in_range"),
        ("take", [THREE, floats(np.nan)], {"mode": "clip"}, [1], "indices.0. is nan"),
        ("pick", [ROWS, floats([1], [0])], {"keepdims": True}, [[2], [4]], "rank"),
        ("one_hot", [floats(1)], {"depth": 2, "on_value": 2.5, "dtype": "int32"}, [[0, 2]], "hold"),
        ("random_poisson", [], {"lam": 1e10, "shape": (1,)}, [-(2**31)], "count_fits_dtype"),
        ("cumsum", [THREE], {"axis": 0}, [1, 3, 6], "float32"),
    ],
)
def test_we_refuse(ours, name, inputs, params, their_result, our_error):
    assert theirs(name, *inputs, **params).tolist() == their_result
    with pytest.raises(CallError, match=our_error):
        ours(name, *inputs, **params)


@pytest.mark.parametrize(
    ("name", "inputs", "params", "our_error"),
    [
        ("sample_normal", [floats(0), floats(-1)], {}, "scale_not_negative"),
        ("random_randint", [], {"low": 0, "high": 2**40, "shape": (2,)}, "high is"),
        ("random_poisson", [], {"lam": 1e4, "dtype": "float16", "shape": (99,)}, "count_fits"),
    ],
)
def test_we_refuse_what_mxnet_draws_from(ours, name, inputs, params, our_error):
    assert np.isfinite(theirs(name, *inputs, **params)).all()
    with pytest.raises(CallError, match=our_error):
        ours(name, *inputs, **params)


@pytest.mark.parametrize(
    ("name", "inputs", "params", "our_result"),
    [
        ("take", [THREE, floats(-1)], {"mode": "raise"}, [3]),
        ("pick", [ROWS, floats(1)], {}, [2, 5]),
        ("gather_nd", [ROWS, floats(1, 0)], {}, 4),
        ("random_normal", [], {"loc": 3, "scale": 0, "shape": (1,)}, [3]),
        ("random_negative_binomial", [], {"k": 2.5, "p": 1, "shape": (1,)}, [0]),
        ("random_poisson", [], {"lam": 0, "dtype": "int32", "shape": (1,)}, [0]),
    ],
)
def test_mxnet_refuses(ours, name, inputs, params, our_result):
    assert ours(name, *inputs, **params).tolist() == our_result
    with pytest.raises(mx.MXNetError):
        theirs(name, *inputs, **params)


EXACT = {"low": 2**24 + 1, "high": 2**24 + 1, "dtype": "float64", "shape": (1,)}


@pytest.mark.parametrize(
    ("name", "inputs", "params", "their_result", "our_result"),
    [
        ("take", [THREE, floats(-1)], {}, [1], [3]),
        ("cumsum", [ROWS.astype("int32")], {}, [1, 3, 6, 10, 15, 21], [[1, 2, 3], [5, 7, 9]]),
        ("random_uniform", [], EXACT, [2**24], [2**24 + 1]),
    ],
)
def test_results_differ(ours, name, inputs, params, their_result, our_result):
    assert theirs(name, *inputs, **params).tolist() == their_result
    assert ours(name, *inputs, **params).tolist() == our_result


def test_uniform_excludes_high_after_rounding(ours):
    arguments = {"shape": (100_000,), "dtype": "float16"}
    assert ours("random_uniform", **arguments).max() < 1
    assert theirs("random_uniform", **arguments).max() == 1


def test_weights_need_not_sum_to_one(ours):
    weights, shape = floats(1, 1, 0), (999,)
    assert set(ours("sample_categorical", weights, shape=shape)) == {0, 1}
    assert set(theirs("sample_multinomial", weights, shape=shape)) == {0}
    assert theirs("sample_multinomial", weights / 10, shape=shape).max() == weights.size


def test_the_last_class_does_not_take_the_rest(ours):
    counts = ours("multinomial", np.array(1000), floats(0.2, 0))
    assert counts.tolist() == [1000, 0]
    assert counts.dtype == np.float32
    their_counts = mx.np.random.multinomial(1000, [0.2, 0]).asnumpy()
    assert their_counts[1] > 700
    assert their_counts.dtype == np.int64


def test_no_shape_gives_rank_zero(ours):
    assert (ours("random_normal").shape, theirs("random.normal").shape) == ((), (1,))
    assert ours("sample_categorical", floats(1)).shape == ()
    assert theirs("sample_multinomial", floats(1)).shape == (1,)


def test_log_probabilities_default_to_float32(ours):
    weights = np.ones((1, 1))
    assert ours("sample_categorical", weights, get_prob=True)[1].dtype == np.float32
    assert theirs("sample_multinomial", weights, get_prob=True)[1].dtype == np.float64


def test_exponential_takes_a_rate(ours):
    assert ours("random_exponential", lam=100, shape=(999,)).mean() < 0.1
    assert theirs("random.exponential", scale=100, shape=(999,)).mean() > 10


def test_tensor_parameters_broadcast(ours):
    inputs = floats(0, 1), floats(1, 1)
    assert ours("random_normal_tensors", *inputs, shape=(3, 2)).shape == (3, 2)
    assert theirs("random.normal", *inputs, shape=(3, 2)).shape == (2, 3, 2)


def test_true_classes_must_be_in_range(ours):
    arguments = {"num_sampled": 2, "range_max": 5}
    assert theirs("contrib.rand_zipfian", np.array([7]), **arguments)[1] > 0
    with pytest.raises(CallError, match="index_in_range"):
        ours("rand_zipfian", np.array([7]), **arguments)


def test_the_index_of_pick_is_not_inferred(ours):
    symbol = mx.sym.pick(mx.sym.var("data"), mx.sym.var("index"))
    assert symbol.infer_shape_partial(data=(4, 5))[0][1] == (4,)
    assert ours.operators["pick"].infer([Type(None, (4, 5))], {})[1][1].shape is None
