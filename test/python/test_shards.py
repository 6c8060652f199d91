"""Any worker makes any block of a random tensor, with the bits of the whole."""

import subprocess
import sys
from pathlib import Path

import dask.array as da
import numpy as np
import opkiln as ok
import opkiln.dask
import opkiln.torch
import pytest
import torch
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal

normal, gamma = ok.ops.random_normal, ok.ops.random_gamma
SHAPE = (37, 130)


def test_a_call_makes_one_block():
    whole = gamma(0.3, shape=SHAPE, rng=ok.Rng(1))
    block = gamma(0.3, shape=(5, 7), rng=ok.Rng(1), shard=(SHAPE, (30, 101)))
    assert_array_equal(block, whole[30:35, 101:108])
    assert_array_equal(gamma(0.3, shape=SHAPE, rng=ok.Rng(1)), whole)


@pytest.mark.parametrize(
    ("shard", "error", "message"),
    [
        ((4, 3), ValueError, "must lie within the whole size of 4"),
        (((4, 4), (0, 0)), ValueError, "the shard has rank 2"),
        (((4, 4), (0,)), ValueError, "an origin of that rank"),
        (4, TypeError, "a tuple of the whole shape"),
    ],
)
def test_a_bad_shard(shard, error, message):
    with pytest.raises(error, match=message):
        normal(shape=2, shard=shard)


def test_dtensors_of_one_to_four_processes(tmp_path):
    script = Path(__file__).with_name("dtensor_workers.py")
    done = subprocess.run(
        [sys.executable, script, tmp_path], capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    assert [line for line in done.stdout.splitlines() if line.isdigit()] == list("1234")


def test_an_ordinary_tensor_is_initialised_alike():
    weight = torch.nn.Parameter(torch.zeros(3, 4).T)
    assert opkiln.torch.init_(weight, gamma, alpha=[1, 2, 3], rng=ok.Rng(1)) is weight
    assert_array_equal(weight.detach(), gamma([1, 2, 3], shape=(4, 3), rng=ok.Rng(1)))


def test_dask_clusters_of_one_to_three_workers():
    calls = [
        (gamma, {"alpha": 0.3}, ((1, 20, 16), (129, 1))),
        (ok.ops.random_poisson, {"lam": 4, "dtype": "float64"}, (9, 50)),
        (ok.ops.random_binomial, {"n": np.arange(130), "p": 0.3}, (37, 33)),
    ]
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, processes=True, **options) as cluster, Client(cluster) as client:
        for workers in (1, 2, 3):
            cluster.scale(workers)
            client.wait_for_workers(workers)
            rng, reference = ok.Rng(workers), ok.Rng(workers)
            for function, params, chunks in calls:
                lazy = opkiln.dask.random(function, SHAPE, chunks=chunks, rng=rng, **params)
                whole = function(shape=SHAPE, rng=reference, **params)
                assert_array_equal(lazy.compute(), whole, strict=True)


def test_a_dask_array_is_lazy_and_keeps_its_values():
    rng, shape = ok.Rng(1), (2**12, 2**22)
    first, second = (opkiln.dask.random(normal, shape, chunks=(1, -1), rng=rng) for _ in "12")
    expected = normal(shape=3, rng=ok.Rng(1))
    for _ in range(2):
        assert_array_equal(first[0, :3].compute(), expected)
    assert first.name != second.name


@pytest.mark.parametrize("shape", [(), 5, (0, 3)])
def test_small_dask_arrays(shape):
    lazy = opkiln.dask.random(normal, shape, dtype="bfloat16", rng=ok.Rng(1))
    expected = normal(shape=shape, dtype="bfloat16", rng=ok.Rng(1))
    assert_array_equal(np.asarray(lazy.compute()), expected, strict=True)


def test_a_parameter_may_be_a_dask_array():
    lazy = opkiln.dask.random(normal, (3, 9), chunks=2, loc=da.arange(9, chunks=4), rng=ok.Rng(1))
    assert_array_equal(lazy, normal(np.arange(9), shape=(3, 9), rng=ok.Rng(1)))


@pytest.mark.parametrize(
    ("function", "params", "error", "message"),
    [
        (ok.ops.take, {}, TypeError, "take cannot be made in blocks"),
        (ok.ops.permutation, {"n": 4}, TypeError, "permutation cannot be made in blocks"),
        (np.ones, {}, TypeError, "an operator such as"),
        (normal, {"scale": -1}, ValueError, "scale is -1"),
        (normal, {"sigma": [1]}, TypeError, "there is no argument 'sigma'"),
        (normal, {"loc": [1, 2, 3]}, ValueError, "broadcast"),
        (normal, {"dtype": "int32"}, TypeError, "int32"),
    ],
)
def test_dask_refuses_a_bad_call_at_once(function, params, error, message):
    rng = ok.Rng(1)
    with pytest.raises(error, match=message):
        opkiln.dask.random(function, 4, rng=rng, **params)
    assert rng.offset == 0
