"""torch.compile and torch.export."""

import io
import json

import opkiln as ok
import opkiln.torch
import pytest
import torch
from opkiln.torch import _dispatch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

ops = torch.ops.opkiln
WORDS, WIDTH = 40, 8


@pytest.fixture(autouse=True)
def compile_once():
    torch.compiler.reset()
    with torch._dynamo.config.patch(error_on_recompile=True):
        yield


def zeros(*shape):
    return torch.zeros(shape)


def ids(*shape):
    return torch.zeros(shape, dtype=torch.int64)


# Each has a call, and its tensors for three sizes that differ.
SHAPES = {
    "groups": (
        lambda a, i: ops.take(a, i, -2),
        lambda k, m, n: (zeros(k, 20, m), ids(n, 19)),
    ),
    "output": (
        lambda g, i, a: ops.take_backward(g, i, a.shape, 1),
        lambda k, m, n: (zeros(k, m), ids(m), zeros(k, n)),
    ),
    "kept": (
        lambda a, i: ops.pick(a, i, 1, True),
        lambda k, m, n: (zeros(k, m, n), ids(1, n)),
    ),
    "rank": (lambda a, i: ops.gather_nd(a, i), lambda k, m, n: (zeros(k, 20, m), ids(2, n))),
    "size": (lambda i, a: ops.one_hot(i, 2 * a.shape[0]), lambda k, m, n: (ids(k, m), zeros(n))),
    "count": (lambda a: ops.choice(a.shape[0], a.shape[1:]), lambda k, m, n: (zeros(k, m, n),)),
    "default": (lambda a: ops.dirichlet(a + 1), lambda k, m, n: (zeros(k, m),)),
    "broadcast": (
        lambda loc, scale: ops.random_normal(loc, scale),
        lambda k, m, n: (zeros(k, 1, 1, n), zeros(m, 1, 1)),
    ),
    "sum": (lambda x: torch.ops.examples.stencil(x), lambda k, m, n: (zeros(k, n),)),
    "solved sum": (
        lambda x, c: torch.ops.examples.rotary_embedding(x, c, c),
        lambda k, m, n: (zeros(k, m, 19, 2 * n), zeros(m, n)),
    ),
}


@pytest.mark.parametrize("name", SHAPES)
def test_sizes_stay_symbolic(registered, name):
    call, make_tensors = SHAPES[name]
    # The graph then holds the sizes of the fake result, as expressions.
    traced = make_fx(lambda *xs: torch.empty(call(*xs).shape), tracing_mode="symbolic")
    graph = traced(*make_tensors(3, 4, 5))
    others = make_tensors(9, 6, 7)
    assert graph(*others).shape == call(*others).shape
    examples = [node.meta["val"] for node in graph.graph.find_nodes(op="placeholder")]
    assert graph.shape_env.evaluate_guards_for_args(examples, others)


def test_sizes_that_depend_on_data():
    @torch.compile(fullgraph=True, backend="aot_eager")
    def noisy_positives(x):
        rows = ops.take(x, (x > 0).nonzero()[:, 0])
        return rows + ops.random_normal(0, 0, rows.shape)

    assert noisy_positives(torch.tensor([1.0, -2, 3])).tolist() == [1, 3]
    assert noisy_positives(torch.tensor([-1.0, -2, 5])).tolist() == [5]


def test_draws_are_not_merged_dropped_or_moved():
    def draw():
        first = ops.random_normal(shape=[1000])
        ops.random_normal(shape=[1000])
        second = ops.random_normal(shape=[1000])
        order = ops.permutation(1000)
        return ops.take(second, order), ops.shuffle(first), ops.random_normal(shape=[1000])

    def run(function):
        torch.manual_seed(1)
        return function(), function(), torch.get_rng_state()

    assert_close(run(torch.compile(draw, fullgraph=True)), run(draw), rtol=0, atol=0)


def test_an_edited_spec_does_not_meet_the_cached_graph_of_the_old_one(tmp_path):
    @torch.compiler.config.patch(cache_key_tag="")
    def find_gradient(factor):
        spec = {"name": "scale", "summary": "Scale.", "params": {"by": {"type": "float"}}}
        spec |= {"inputs": {"x": "float64[n]"}, "outputs": {"out": "float64[n]"}}
        spec |= {"body": "out[i] = by * x[i]", "gradient": {"x": f"scale(grad(out), {factor})"}}
        (tmp_path / "scale.json").write_text(json.dumps(spec))
        edited = opkiln.torch.register(
            ok.compile(tmp_path / "scale.json", targets="x86-64"), "edited"
        )
        x = torch.ones(2, dtype=torch.float64, requires_grad=True)
        torch.compile(lambda x: edited.scale(x, 1), fullgraph=True)(x).sum().backward()
        # As the end of the process would, which leaves the cache on the disk.
        _dispatch._REGISTERED.pop("edited")[1]._destroy()
        torch.compiler.reset()
        return x.grad.tolist()

    assert [find_gradient(2), find_gradient(3)] == [[2, 2], [3, 3]]


def test_tensors_numbers_and_counts_as_arguments():
    def draw(x, scale):
        noise = ops.random_normal(x, scale)
        return noise, ops.choice(x.shape[0], [x.shape[1]]), *ops.sample_categorical(x)

    compiled = torch.compile(draw, fullgraph=True, dynamic=True, backend="aot_eager")
    for shape in ((3, 4), (6, 5)):
        results = []
        for function in (compiled, draw):
            torch.manual_seed(1)
            results.append(function(torch.ones(shape), 0.5))
        assert_close(*results, rtol=0, atol=0)


class SkipGram(torch.nn.Module):
    def __init__(self, look_up=lambda table, ids: ops.take(table, ids)):
        super().__init__()
        torch.manual_seed(0)
        self.look_up = look_up
        self.centers = torch.nn.Parameter(torch.randn(WORDS, WIDTH))
        self.contexts = torch.nn.Parameter(torch.randn(WORDS, WIDTH))
        self.table = ops.alias_table(torch.arange(1.0, WORDS + 1))

    def score(self, hidden, words):
        hidden = torch.ops.examples.dropout(hidden, 0.25)
        negatives = ops.unigram_candidates_like(*self.table, words, [3])
        rows = self.look_up(self.contexts, torch.cat([words[:, None], negatives], 1))
        return (rows * hidden[:, None]).sum(-1)

    def forward(self, centers, words):
        hidden = self.look_up(self.centers, centers)
        scores = checkpoint(self.score, hidden, words, use_reentrant=False)
        return functional.softplus(-scores[:, 0]).mean() + functional.softplus(scores[:, 1:]).mean()


def make_batch(size):
    centers = torch.arange(size) % WORDS
    return centers, (centers + 1) % WORDS


def train(model):
    """The loss and the gradients of each step. Every batch has a size of its own."""
    optimizer, history = torch.optim.SGD(model.parameters(), lr=5), []
    for size in range(100, 130):
        optimizer.zero_grad()
        loss = model(*make_batch(size))
        loss.backward()
        optimizer.step()
        history.append([loss.detach(), *(each.grad for each in model.parameters())])
    return history


def test_a_model_trains_alike_eagerly_compiled_and_with_embedding(registered):
    eager = train(SkipGram())
    assert eager[-1][0] < eager[0][0] / 2
    assert_close(train(SkipGram(lambda table, ids: functional.embedding(ids, table))), eager)
    assert_close(train(torch.compile(SkipGram(), fullgraph=True, dynamic=True)), eager)


def test_export(registered):
    model, size = SkipGram(), torch.export.Dim("size")
    exported = torch.export.export(model, make_batch(5), dynamic_shapes=({0: size}, {0: size}))
    saved = io.BytesIO()
    torch.export.save(exported, saved)
    for each in (exported, torch.export.load(saved), exported.run_decompositions({})):
        losses = []
        for module in (model, each.module()):
            torch.manual_seed(2)
            losses.append([module(*make_batch(9)) for _ in range(2)])
        assert_close(*losses)
        assert losses[0][0] != losses[0][1]
