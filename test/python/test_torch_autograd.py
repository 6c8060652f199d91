"""Gradients follow the specs, and none is ever wrong or missing in silence."""

import opkiln as ok
import opkiln.torch
import pytest
import torch
from torch.autograd import forward_ad, gradcheck
from torch.testing import assert_close

ops = torch.ops.opkiln
IDS = torch.tensor([[1, 3, 1], [0, 1, 1]])


def leaf(*shape):
    generator = torch.Generator().manual_seed(0)
    return torch.randn(shape, dtype=torch.float64, generator=generator, requires_grad=True)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: ops.take(x, IDS),
        lambda x: ops.take(x, IDS * 3 - 2, -1, "wrap"),
        lambda x: ops.take(x.T, IDS * 3 - 2, mode="clip"),
        lambda x: ops.pick(x, IDS.flatten()[:4], keepdims=True),
        lambda x: ops.gather_nd(x, IDS),
    ],
)
def test_against_finite_differences(call):
    assert gradcheck(call, leaf(4, 5))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_against_embedding(dtype):
    table, incoming = leaf(5, 8).to(dtype), leaf(2, 3, 8).to(dtype)
    ours, theirs = (
        torch.autograd.grad(rows, table, incoming)
        for rows in (ops.take(table, IDS), torch.nn.functional.embedding(IDS, table))
    )
    assert_close(ours, theirs)


def test_a_gradient_that_draws_repeats_the_forward_draws(registered):
    x = leaf(1000)
    out = registered.examples.dropout(x, 0.75)
    registered.examples.dropout(x, 0.75)
    out.sum().backward()
    assert torch.equal(x.grad, 4.0 * (out != 0)) and 200 < x.grad.count_nonzero() < 300


def test_a_rule_with_outputs_constants_and_parameters(registered):
    y = leaf(4).detach() + 1
    for state in ("plain", "twice"):
        assert gradcheck(registered.mine.scaled_product, (leaf(4), y, 0.0, state))


def test_an_input_that_gives_only_its_type_has_no_gradient():
    x = leaf(3)
    noise = ops.random_normal_like(x)
    assert not noise.requires_grad
    (x + noise).sum().backward()
    assert x.grad.tolist() == [1, 1, 1]


def test_integer_results_have_no_gradient():
    assert not ops.sample_logits(leaf(2, 5)).requires_grad


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("loc", lambda x: ops.random_normal(x)),
        ("scale", lambda x: ops.random_normal(0, x.exp().sum())),
        ("mu", lambda x: ops.sample_normal(x, x.detach().exp())),
        ("y", lambda x: torch.ops.mine.scaled_product(x.detach(), x)[1]),
        ("grad", lambda x: torch.autograd.grad(ops.take(x, IDS), x, x[IDS], create_graph=True)[0]),
    ],
)
def test_a_gradient_that_the_spec_lacks_fails_in_backward(registered, name, call):
    result = call(leaf(4))
    with pytest.raises(NotImplementedError, match=f"'{name}' requires a gradient, but the spec"):
        result.sum().backward()


def test_a_callee_must_be_in_the_library(simulated):
    alone = opkiln.torch.register(simulated, "alone")
    with pytest.raises(NotImplementedError, match="calls take_backward, which is not in its"):
        alone.take(leaf(4), IDS).sum().backward()


def test_a_plain_parameter_refuses_a_tensor(registered):
    with pytest.raises(RuntimeError, match="argument 'p'"):
        registered.examples.dropout(leaf(2), leaf().sigmoid())


@pytest.mark.filterwarnings("ignore:`torch.jit.script` is deprecated")
def test_other_kinds_of_derivative_are_refused():
    x = torch.ones(4)
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="jvp"):
        ops.take(forward_ad.make_dual(x, x), IDS)
    with pytest.raises(RuntimeError, match="functorch transforms"):
        torch.func.grad(lambda x: ops.take(x, IDS).sum())(x)


def test_autograd_notices_changed_indices():
    ids = IDS.clone()
    rows = ops.take(leaf(4), ids)
    ok.ops.random_randint(0, 4, out=ids)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        rows.sum().backward()
