"""Rows for reductions, scans, sorts and selections."""

from functools import partial

import numpy as np
import torch
from harness.backends import allocate
from numpy.testing import assert_allclose, assert_array_equal
from workload import COUNT, Workload


def normal(shape):
    return np.random.default_rng(1).standard_normal(out=allocate(shape, "float32"), dtype="f4")


def over_rows(title, operator, params, x, out, check, in_numpy, in_torch):
    peers = {
        ("NumPy", in_numpy[0]): partial(in_numpy[1], x),
        ("PyTorch", in_torch[0]): partial(in_torch[1], torch.from_numpy(x)),
    }
    title = f"{title}, {x.shape[0]} x {x.shape[1]}, {x.dtype}"
    return Workload(title, operator, params, (x,), out, check, peers, x.size)


def sums(device, shape):
    x, out = normal(shape), allocate(shape[:1], "float32")
    check = partial(assert_allclose, desired=x.sum(1, np.float64), atol=1e-3)
    peer = "sum", lambda a: a.sum(1)
    return over_rows("sum", "row_sums", {}, x, out, check, peer, peer)


def cumsum(device, shape):
    x, out = (normal(shape) * 100).astype(np.int64), allocate(shape, "int64")
    check = partial(assert_array_equal, desired=x.cumsum(1))
    in_numpy = "cumsum", partial(np.cumsum, axis=1, out=out)
    in_torch = "cumsum", partial(torch.cumsum, dim=1, out=torch.from_numpy(out))
    return over_rows("cumsum", "cumsum", {"axis": 1}, x, out, check, in_numpy, in_torch)


def argsort(device, shape):
    x, out = normal(shape), allocate(shape, "int64")
    check = partial(assert_array_equal, desired=np.argsort(x, kind="stable"))
    in_numpy = "stable", partial(np.argsort, kind="stable")
    in_torch = "stable", partial(torch.sort, stable=True)
    return over_rows("stable argsort", "row_order", {}, x, out, check, in_numpy, in_torch)


def top_k(device, shape, k):
    x, out = normal(shape), allocate((shape[0], k), "int64")
    check = partial(assert_array_equal, desired=np.argsort(-x, kind="stable")[:, :k])
    in_numpy = "argpartition, unsorted", partial(np.argpartition, kth=-k)
    in_torch = "topk", partial(torch.topk, k=k)
    return over_rows(f"top {k}", "row_top_k", {"k": k}, x, out, check, in_numpy, in_torch)


def softmax(device, shape):
    def in_numpy(a):
        np.exp(np.subtract(a, a.max(1, keepdims=True), out=out), out=out)
        return np.divide(out, out.sum(1, keepdims=True), out=out)

    x, out = normal(shape), allocate(shape, "float32")
    check = partial(assert_allclose, desired=in_numpy(x).copy(), rtol=1e-5)
    in_torch = "softmax", partial(torch.softmax, dim=1, out=torch.from_numpy(out))
    return over_rows("softmax", "softmax", {}, x, out, check, ("in place", in_numpy), in_torch)


LONG, SHORT = (1, COUNT), (COUNT // 64, 64)
ROWS = {
    "sum": partial(sums, shape=LONG),
    "sum_short": partial(sums, shape=SHORT),
    "cumsum": partial(cumsum, shape=LONG),
    "cumsum_short": partial(cumsum, shape=SHORT),
    "argsort": partial(argsort, shape=LONG),
    "argsort_short": partial(argsort, shape=SHORT),
    "top_k": partial(top_k, shape=LONG, k=1024),
    "top_k_short": partial(top_k, shape=(1024, 1024), k=8),
    "softmax": partial(softmax, shape=(256, 4096)),
}
