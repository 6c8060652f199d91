"""The CUDA paths of opkiln.torch: on fake tensors, on the stand-in driver, and on a GPU if any."""

import functools
import types

import numpy as np
import opkiln as ok
import opkiln.torch
import pytest
import torch
from device_arrays import DeviceArray, ExchangeAPI
from harness.backends import allocate
from numpy.testing import assert_array_equal
from opkiln import _core, _kinds
from opkiln._library import get_description
from opkiln.torch._schema import Schema
from torch.fx.experimental.proxy_tensor import make_fx

ops = torch.ops.opkiln
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def test_the_state_is_drawn_on_the_device_of_the_call():
    def draw():
        first = ops.random_normal(shape=[2], device="cuda:1")
        return ops.random_normal(torch.ones((), dtype=torch.float64), first)

    nodes = make_fx(draw, tracing_mode="fake")().graph.nodes
    ours = [node for node in nodes if getattr(node.target, "namespace", "") == "opkiln"]
    assert [node.target.__name__.split(".")[0] for node in ours] == [
        "next_state",
        "random_normal",
    ] * 2
    assert {node.meta["val"].device for node in ours} == {torch.device("cuda:1")}


class StandInTensor(DeviceArray):
    def clone(self):
        """The stand-in cannot queue a copy, so the call advances the state itself."""
        return self


class StandInTorch(_kinds.Kind):
    """What the kernels ask of PyTorch: its tensors, its current stream and its allocator."""

    def __init__(self, stream):
        self.api, self.allocated = ExchangeAPI({1: stream}), []
        super().__init__(exchange_api=self.api.capsule(), has_streams=True)

    def empty(self, shape, dtype, device):
        self.allocated.append(StandInTensor(allocate(shape, dtype), device))
        self.allocated[-1].host.fill(0)
        return self.allocated[-1]


@pytest.fixture
def stream(drivers):
    with drivers[1].stream() as created:
        yield created
        drivers[1].synchronize(created)


@pytest.fixture
def gpu(drivers, stream, simulated, monkeypatch):
    """The dispatcher's kernels, for device 1 of the stand-in driver."""
    kind = StandInTorch(stream)
    monkeypatch.setitem(_kinds.KINDS_BY_TYPE, StandInTensor, kind)

    def make_kernel(function):
        schema = Schema(get_description(function))
        places = schema.keywords(), schema.signature.positions()
        return _core.TorchKernel(schema.description, *places, kind).make_run()

    return types.SimpleNamespace(
        **{name: make_kernel(function) for name, function in vars(simulated).items()},
        tensor=lambda values: StandInTensor(values, 1),
        wait=functools.partial(drivers[1].synchronize, stream),
        graph_of=functools.partial(drivers[1].graph_of, stream),
        allocated=kind.allocated,
    )


def test_stand_in_reads_the_state_when_the_current_stream_runs(gpu):
    state = gpu.tensor([0, 0])
    result = gpu.random_normal(shape=[100], state=state)
    assert result.device_id == 1 and not result.host.any()
    state.host[:] = 7, 11
    gpu.wait()
    assert_array_equal(result.host, ok.ops.random_normal(shape=100, rng=ok.Rng(7, 11)))


def test_stand_in_takes_its_workspace_from_the_allocator(gpu):
    terms = gpu.tensor(np.arange(10_000))
    result = gpu.cumsum(terms)
    gpu.wait()
    assert_array_equal(result.host, np.cumsum(terms.host))
    assert [each.host.dtype for each in gpu.allocated] == [np.int64, np.uint8]


def test_stand_in_raises_errors_at_once_or_deferred(gpu):
    table, good, bad = map(gpu.tensor, (np.arange(10), [1], [11]))
    message = r"take: indices\[0\] is 11, but axis 0 of 'a' has size 10"
    with pytest.raises(IndexError, match=message):
        gpu.take(table, bad)
    with pytest.raises(IndexError, match=message), opkiln.torch.defer_errors():
        gpu.take(table, bad)
        later = gpu.take(table, good)
        assert later.host == [0]
    assert later.host == [1]
    opkiln.torch.check_errors()
    assert gpu.take(table, good).host == [1]


def test_stand_in_replays_fresh_draws_and_reports_errors(gpu):
    state, table, ids, rng = *map(gpu.tensor, ([7, 11], np.arange(10), [3])), ok.Rng(7, 11)

    def queue():
        gpu.random_normal(shape=[100], state=state)
        gpu.take(table, ids)

    with gpu.graph_of(queue) as replay:
        drawn, picked = gpu.allocated
        for _ in range(2):
            replay()
            opkiln.torch.check_errors()
            assert_array_equal(drawn.host, ok.ops.random_normal(shape=100, rng=rng))
            assert picked.host == [3]
        ids.host[0] = 11
        replay()
        with pytest.raises(IndexError, match=r"indices\[0\] is 11"):
            opkiln.torch.check_errors()


# In processes of their own, since this one may have the stand-in driver.
PRELUDE = "import pytest, torch, opkiln.torch\nops = torch.ops.opkiln\n"
ON_HARDWARE = {
    "bits": """
state = torch.tensor([7, 11])
drawn = ops.random_gamma(0.3, 2, [40961], state=state.cuda())
assert drawn.is_cuda and torch.equal(drawn.cpu(), ops.random_gamma(0.3, 2, [40961], state=state))
""",
    "stream": """
table, ids = torch.zeros(1000, device="cuda"), torch.arange(1000, device="cuda")
torch.cuda.synchronize()
with torch.cuda.stream(torch.cuda.Stream()):
    torch.cuda._sleep(10**8)
    assert ops.take(table.fill_(1), ids).sum() == 1000
""",
    "gradient": """
table, ids = torch.ones(10, 4, device="cuda", requires_grad=True), torch.tensor([1, 1, 7]).cuda()
ops.take(table, ids).sum().backward()
assert torch.equal(table.grad[:, 0].long(), ids.bincount(minlength=10))
""",
    "graph": """
table, ids = torch.ones(10, device="cuda"), torch.tensor([3], device="cuda")
def step():
    return ops.random_normal(shape=[100], device="cuda") * ops.take(table, ids)
torch.manual_seed(1)
expected = [step(), step()]
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    result = step()
torch.manual_seed(1)
for each in expected:
    graph.replay()
    assert torch.equal(result, each)
ids.fill_(11)
graph.replay()
with pytest.raises(IndexError, match="is 11"):
    opkiln.torch.check_errors()
""",
}


@needs_gpu
@pytest.mark.parametrize("name", ON_HARDWARE)
def test_on_hardware(run_python, name):
    assert run_python(f"{PRELUDE}{ON_HARDWARE[name]}print('done')") == "done"
