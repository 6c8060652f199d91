"""Cases for the operators that draw nothing. PyTorch's result checks each."""

import numpy as np
import torch
from calls import as_tensor
from harness.dtypes import FLOATS, INTEGERS, NAMES
from workload import Workload

from corners.dice import without_ones
from corners.peers import bind_peers, tensors

MODES = ("raise", "raise", "wrap", "clip")


def exact(operator, params, inputs, out, in_numpy, in_torch):
    # opkiln sums half types in float32.
    wide = [t.float() if t.is_floating_point() else t for t in tensors(out.copy(), *inputs)]
    expected = in_torch[0](*wide).to(as_tensor(out).dtype)

    def check(result):
        assert torch.equal(as_tensor(result), expected), operator

    peers = bind_peers(in_numpy, in_torch, out, *inputs)
    return Workload("", operator, params, inputs, out, check, peers)


def index_input(dice, values):
    return dice.input(values, dice.dtype(["int32", "int64"]))


def cleared(out, req):
    if req == "write":
        out[...] = 0
    return out


def add_at(out, where, values):
    np.add.at(out, where, values)
    return out


def slices(dice):
    """The shapes of a table and of slices from it, their axis, and their indices."""
    outer, picks, inner = dice.around_axis()
    n = dice.size(4 * picks)
    before, after = without_ones(outer), without_ones(inner)
    indices = index_input(dice, dice.indices(n, picks))
    return (*before, n, *after), (*before, picks, *after), len(before), indices


def take(dice):
    shape, picked, axis, indices = slices(dice)
    dtype = dice.dtype(NAMES)
    inputs, out = (dice.whole_numbers(shape, dtype), indices), dice.output(picked, dtype)
    in_numpy = [lambda out, a, at: a.take(at, axis, out, "wrap")]
    in_torch = [lambda out, a, at: torch.index_select(a, axis, at, out=out)]
    return exact("take", {"axis": axis, "mode": dice.pick(*MODES)}, inputs, out, in_numpy, in_torch)


def take_backward(dice):
    shape, picked, axis, indices = slices(dice)
    dtype, req = dice.dtype(FLOATS), dice.pick("write", "add")
    inputs, out = (dice.whole_numbers(picked, dtype), indices), dice.output(shape, dtype)
    before = (slice(None),) * axis
    in_numpy = [lambda out, grad, at: add_at(cleared(out, req), (*before, at), grad)]
    in_torch = [lambda out, grad, at: cleared(out, req).index_add_(axis, at, grad)]
    params = {"shape": shape, "axis": axis, "req": req}
    return exact("take_backward", params, inputs, out, in_numpy, in_torch)


def elements(dice):
    """The shape of a tensor, an axis, and an index along that for each other position."""
    outer, n, inner = dice.around_axis()
    before, after = without_ones(outer), without_ones(inner)
    index = index_input(dice, dice.indices(n, (*before, *after)))
    return (*before, n, *after), len(before), index


def pick(dice):
    shape, axis, index = elements(dice)
    dtype = dice.dtype(NAMES)
    inputs, out = (dice.whole_numbers(shape, dtype), index), dice.output(index.shape, dtype)
    in_numpy = [
        lambda _, a, at: np.take_along_axis(a, np.expand_dims(at, axis), axis).squeeze(axis)
    ]
    in_torch = [lambda _, a, at: a.gather(axis, at.long().unsqueeze(axis)).squeeze(axis)]
    return exact("pick", {"axis": axis, "mode": dice.pick(*MODES)}, inputs, out, in_numpy, in_torch)


def pick_backward(dice):
    shape, axis, index = elements(dice)
    dtype, req = dice.dtype(FLOATS), dice.pick("write", "add")

    def in_torch(out, grad, at):
        return cleared(out, req).scatter_add_(axis, at.long().unsqueeze(axis), grad.unsqueeze(axis))

    inputs, out = (dice.whole_numbers(index.shape, dtype), index), dice.output(shape, dtype)
    params = {"shape": shape, "axis": axis, "req": req}
    return exact("pick_backward", params, inputs, out, [], [in_torch])


def coordinates(dice):
    """The shapes of a tensor and of slices from it, and the coordinates of those."""
    rest, rank = dice.side(dice.count), dice.pick(1, 2, 3)
    picks = dice.count // rest
    leading = [dice.size((4 * picks) ** (1 / rank)) for _ in range(rank)]
    indices = index_input(dice, np.stack([dice.indices(min(leading), picks) for _ in leading]))
    return (*leading, *without_ones(rest)), (picks, *without_ones(rest)), indices


def gather_nd(dice):
    shape, picked, indices = coordinates(dice)
    dtype = dice.dtype(NAMES)
    inputs, out = (dice.whole_numbers(shape, dtype), indices), dice.output(picked, dtype)
    ways = [lambda _, data, at: data[tuple(at)]]
    return exact("gather_nd", {"mode": dice.pick(*MODES)}, inputs, out, ways, ways)


def gather_nd_backward(dice):
    shape, picked, indices = coordinates(dice)
    dtype, req = dice.dtype(FLOATS), dice.pick("write", "add")
    inputs, out = (dice.whole_numbers(picked, dtype), indices), dice.output(shape, dtype)
    in_numpy = [lambda out, grad, at: add_at(cleared(out, req), tuple(at), grad)]
    in_torch = [lambda out, grad, at: cleared(out, req).index_put_(tuple(at), grad, True)]
    params = {"shape": shape, "req": req}
    return exact("gather_nd_backward", params, inputs, out, in_numpy, in_torch)


def scatter_nd(dice):
    shape, picked, indices = coordinates(dice)
    dtype = dice.dtype(NAMES)

    def store(out, data, at):
        cleared(out, "write")[tuple(at)] = data
        return out

    # PyTorch lets any of the slices with equal coordinates win, so they are equal too.
    parities = indices.sum(0).reshape(-1, *[1] * len(picked[1:])) % 2
    data = np.empty_like(dice.output(picked, dtype))
    as_tensor(data)[...] = torch.from_numpy(parities)
    inputs, out = (data, indices), dice.output(shape, dtype)
    return exact("scatter_nd", {"shape": shape}, inputs, out, [store], [store])


def one_hot(dice):
    depth, dtype = dice.side(dice.count), dice.dtype(INTEGERS + FLOATS)
    rows = np.arange(dice.count // depth)

    def in_numpy(out, at):
        cleared(out, "write")[rows, at] = 1
        return out

    in_torch = [lambda out, at: out.zero_().scatter_(1, at.long().unsqueeze(1), 1)]
    inputs = (index_input(dice, dice.indices(depth, rows.size)),)
    params, out = {"depth": depth, "dtype": dtype}, dice.output((rows.size, depth), dtype)
    return exact("one_hot", params, inputs, out, [in_numpy], in_torch)


def cumsum(dice):
    shape, axis, _ = elements(dice)
    dtype = dice.dtype(["int32", "int64"])
    inputs, out = (dice.whole_numbers(shape, dtype),), dice.output(shape, dtype)
    in_numpy = [lambda out, a: a.cumsum(axis, a.dtype, out)]
    in_torch = [lambda out, a: torch.cumsum(a, axis, out=out)]
    return exact("cumsum", {"axis": axis}, inputs, out, in_numpy, in_torch)


CASES = {
    make.__name__: make
    for make in (
        *(take, pick, gather_nd, one_hot, cumsum),
        *(take_backward, pick_backward, gather_nd_backward, scatter_nd),
    )
}
