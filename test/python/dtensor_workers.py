"""Initialises DTensors in groups of processes, and compares each with one ordinary call."""

import os
import sys

import opkiln as ok
import opkiln.torch
import pytest
import torch
import torch._dynamo  # DTensor would import it in each worker.
import torch.distributed as dist
from torch.distributed.tensor import DeviceMesh, DTensor, Partial, Replicate, Shard, empty
from torch.distributed.tensor.placement_types import _StridedShard

SHAPE = (37, 2, 130)
CALLS = [
    (ok.ops.random_normal, torch.bfloat16, {"scale": 0.02}),
    (ok.ops.random_gamma, torch.float32, {"alpha": 0.3}),
    (ok.ops.random_poisson, torch.float32, {"lam": 4}),
    (ok.ops.random_truncated_normal, torch.float64, {"loc": [[0], [9]], "low": -1, "high": 1}),
]


def check(mesh, placements):
    rng, reference = ok.Rng(1), ok.Rng(1)
    for function, dtype, params in CALLS:
        weight = torch.nn.Parameter(
            empty(SHAPE, dtype=dtype, device_mesh=mesh, placements=placements)
        )
        opkiln.torch.init_(weight, function, rng=rng, **params)
        whole = function(shape=SHAPE, dtype=dtype, rng=reference, **params)
        assert torch.equal(weight.full_tensor(), whole), (function, mesh, placements)


def work(rank, workers, folder):
    store = f"file://{folder}/store{workers}"
    dist.init_process_group("gloo", store, rank=rank, world_size=workers)
    if workers == 4:
        mesh = DeviceMesh("cpu", [[0, 1], [2, 3]])
        check(mesh, [Shard(2), Shard(0)])
        check(mesh, [_StridedShard(2, split_factor=2), Replicate()])
    else:
        mesh = DeviceMesh("cpu", range(workers))
        for placement in (Shard(0), Shard(1), Shard(2), Replicate()):
            check(mesh, [placement])
        summed = DTensor.from_local(torch.zeros(2), mesh, [Partial()])
        with pytest.raises(ValueError, match="none may be Partial"):
            opkiln.torch.init_(summed, ok.ops.random_normal, rng=ok.Rng(1))
    dist.destroy_process_group()


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    for workers in (1, 2, 3, 4):
        # Forking spares each worker the seconds that PyTorch takes to import.
        arguments = (workers, sys.argv[1])
        torch.multiprocessing.start_processes(work, arguments, workers, start_method="fork")
        print(workers)
