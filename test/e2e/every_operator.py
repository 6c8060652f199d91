"""A valid call of each operator of the library, at any length."""

import numpy as np
from harness.dtypes import cast
from harness.library import Count
from laws import LAWS


def law_calls(n, dtype):
    for law, entry in LAWS.items():
        values = entry.any_dtype[0]
        params = dict(zip(entry.names, values, strict=True))
        inputs = [np.full(n, value, np.float64) for value in values]
        yield f"random_{law}", [], {"shape": (n,), "dtype": dtype, **params}
        yield f"random_{law}_like", [cast(np.zeros(n), dtype)], params
        yield f"random_{law}_tensors", inputs, {"dtype": dtype}
        yield f"sample_{law}", inputs, {"dtype": dtype}
        yield f"sample_{law}", [each[:2] for each in inputs], {"shape": (n,), "dtype": dtype}
    low, high = np.zeros(n, np.int64), np.arange(n) + 1
    yield "random_randint", [], {"low": 0, "high": 7, "shape": (n,), "dtype": "uint8"}
    yield "random_randint_like", [np.zeros(n, np.int32)], {"low": 0, "high": 7}
    yield "random_randint_tensors", [low, high], {}
    yield "sample_randint", [low, high], {}


def sampling_calls(n, dtype):
    weights = cast(np.arange(n) % 7 + 1, dtype)
    rows = np.stack([weights, weights[::-1]])
    table = [np.full(n, 2**62), np.arange(n)[::-1].copy()]
    yield "alias_table", [weights], {}
    for replace in (True, False):
        for size in (1, n):
            yield "choice", [Count(n), None], {"size": (size,), "replace": replace}
            yield "choice", [weights, weights], {"size": (size,), "replace": replace}
    yield "dirichlet", [rows], {"dtype": dtype}
    yield "multinomial", [np.array([5, 1000]), rows], {}
    yield "permutation", [], {"n": n}
    yield "rand_zipfian", [np.arange(n)], {"num_sampled": n, "range_max": n + 5}
    yield "sample_categorical", [rows], {"shape": (n,), "get_prob": True}
    for limits in ({}, {"top_k": 3}, {"top_p": 0.6}):
        yield "sample_logits", [rows, None, None], limits
    yield "shuffle", [weights], {}
    yield "unigram_candidates", table, {"shape": (n,)}
    yield "unigram_candidates_like", [*table, weights], {}


def indexing_calls(n, dtype):
    """The indices reach both ends of each axis."""
    ends = np.resize(np.array([-1, 0], np.int32), n)
    flat, rows = cast(np.arange(n) % 5, dtype), cast(np.ones((2, n)), dtype)
    yield "cumsum", [ends], {}
    yield "cumsum", [np.ones((2, n), np.int64)], {}
    yield "gather_nd", [rows, np.stack([ends, ends])], {}
    yield "gather_nd_backward", [flat, np.stack([ends, ends])], {"shape": (2, n)}
    yield "one_hot", [ends + 1], {"depth": 2, "dtype": dtype}
    yield "pick", [rows, ends], {"axis": 0}
    yield "pick_backward", [flat, ends], {"shape": (2, n), "axis": 0}
    yield "scatter_nd", [flat, np.stack([ends, ends])], {"shape": (2, n)}
    for axis, indices in [(0, np.array([-1, 0])), (1, ends)]:
        yield "take", [rows, indices], {"axis": axis}
        yield "take_backward", [rows, indices], {"axis": axis, "shape": (2, n)}


def every_call(n, dtype):
    """Gives an operator's name, its inputs and its parameters. `dtype` is a float."""
    for calls in (law_calls, sampling_calls, indexing_calls):
        yield from calls(n, dtype)
