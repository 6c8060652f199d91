"""Cases for each form of each law."""

from functools import partial

import law_peers
import numpy as np
from harness.dtypes import INTEGERS
from laws import LAWS
from workload import Workload

from corners.dice import without_ones
from corners.peers import bind_peers, tensors


def parameters(dice, law, shape):
    """By name, each an array of that shape."""
    if law == "randint":
        return {"low": np.zeros(shape, np.int64), "high": dice.rng.integers(1, 128, shape)}
    spread = LAWS[law].spread(int(np.prod(shape)), dice.rng)
    return {name: p.reshape(shape) for name, p in zip(LAWS[law].names, spread, strict=True)}


def result_dtype(dice, law):
    if law == "randint":
        return dice.dtype(INTEGERS)
    # The half types cannot hold every count, nor float16 every mean of a gamma law.
    too_narrow = ["float16", "bfloat16"] if LAWS[law].counts else ["float16"] * (law == "gamma")
    return dice.dtype([dtype for dtype in LAWS[law].dtypes if dtype not in too_narrow])


def workload(dice, law, operator, params, inputs, out, given):
    """`given` holds the law's parameters, as numbers or as arrays that broadcast to `out`."""
    rng = np.random.Generator(np.random.SFC64(dice.rng.integers(1 << 32)))
    in_numpy = law_peers.in_xp(law, out, given)
    in_torch = law_peers.in_torch(law, *tensors(out), tensors(*given)).values()
    numpy_ways = [lambda _: in_numpy(rng)] if in_numpy else []
    peers = bind_peers(numpy_ways, [lambda _, call=call: call() for call in in_torch], out)
    return Workload("", operator, params, inputs, out, lambda _: None, peers)


def scalar_parameters(dice, law):
    return {name: p.item() for name, p in parameters(dice, law, ()).items()}


def tensor_parameters(dice, law, shape):
    dtype = dice.dtype(["int32", "int64"] if law == "randint" else ["float32", "float64"])
    return [dice.input(p, dtype) for p in parameters(dice, law, shape).values()]


def random_form(law, dice):
    row, dtype = dice.side(dice.count), result_dtype(dice, law)
    shape = (dice.count // row, *without_ones(row))
    params, out = {"shape": shape, "dtype": dtype}, dice.output(shape, dtype)
    if dice.pick(False, False, True):
        # They vary by element, by row or by column.
        given = tensor_parameters(dice, law, tuple(dice.pick(size, 1) for size in shape))
        return workload(dice, law, f"random_{law}_tensors", params, tuple(given), out, given)
    named = scalar_parameters(dice, law)
    return workload(dice, law, f"random_{law}", named | params, (), out, [*named.values()])


def like_form(law, dice):
    row, dtype = dice.side(dice.count), result_dtype(dice, law)
    data, out = (dice.output((dice.count // row, row), dtype) for _ in range(2))
    named = scalar_parameters(dice, law)
    return workload(dice, law, f"random_{law}_like", named, (data,), out, [*named.values()])


def sample_form(law, dice):
    draws, dtype = dice.side(dice.count), result_dtype(dice, law)
    inputs = tensor_parameters(dice, law, (dice.count // draws,))
    params, out = {"shape": (draws,), "dtype": dtype}, dice.output((inputs[0].size, draws), dtype)
    columns = [p[:, None] for p in inputs]
    return workload(dice, law, f"sample_{law}", params, tuple(inputs), out, columns)


CASES = {
    name.format(law): partial(form, law)
    for law in (*LAWS, "randint")
    for name, form in [
        ("random_{}", random_form),
        ("random_{}_like", like_form),
        ("sample_{}", sample_form),
    ]
}
