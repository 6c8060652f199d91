"""Operators that draw follow PyTorch's generator."""

from concurrent.futures import ThreadPoolExecutor

import opkiln.torch  # noqa: F401
import pytest
import torch
from torch.utils.checkpoint import checkpoint

ops = torch.ops.opkiln


def bits():
    return ops.random_randint(0, 2**62, [4], torch.int64)


def test_manual_seed_repeats_the_draws():
    torch.manual_seed(1)
    first, second = bits(), bits()
    torch.manual_seed(1)
    assert torch.equal(bits(), first)
    with torch.random.fork_rng(devices=[]):
        bits()
    assert torch.equal(bits(), second)
    torch.manual_seed(2)
    assert torch.cat([first, second, bits()]).unique().numel() == 12


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
def test_every_path_draws_the_same_state(registered, mode):
    x, dropout = torch.ones(100), registered.examples.dropout
    torch.manual_seed(3)
    expected = dropout(x, state=ops.next_state(device="cpu"))
    for argument in (x, x.clone().requires_grad_()):
        torch.manual_seed(3)
        with mode():
            assert torch.equal(dropout(argument), expected)


def test_a_given_state_is_only_read():
    state, before = torch.tensor([-1, 5]), torch.get_rng_state()
    assert torch.equal(*(ops.random_normal(shape=[3], state=state) for _ in range(2)))
    assert state.tolist() == [-1, 5] and torch.equal(torch.get_rng_state(), before)


def test_threads_draw_different_values():
    with ThreadPoolExecutor(4) as pool:
        drawn = torch.cat(list(pool.map(lambda _: bits(), range(400))))
    assert drawn.unique().numel() == 1600


@pytest.mark.parametrize("use_reentrant", [False, True])
def test_a_checkpoint_repeats_its_draws(registered, use_reentrant):
    def block(x):
        return (registered.examples.dropout(x) * ops.random_normal(shape=[50])).sin()

    def gradient(run):
        torch.manual_seed(4)
        x = torch.ones(50, requires_grad=True)
        (run(x) * ops.random_normal(shape=[50])).sum().backward()
        return x.grad

    recomputed = gradient(lambda x: checkpoint(block, x, use_reentrant=use_reentrant))
    assert torch.equal(recomputed, gradient(block))


@pytest.mark.filterwarnings("ignore:There is a performance drop")
@pytest.mark.parametrize(
    "draw", [lambda x: x + ops.random_normal(shape=[3]), lambda x: ops.random_normal_like(x)]
)
def test_vmap_decides_whether_members_share_their_draws(draw):
    zeros = torch.zeros(2, 3)
    assert torch.vmap(draw, randomness="different")(zeros).unique().numel() == 6
    assert torch.vmap(draw, randomness="same")(zeros).unique().numel() == 3
    with pytest.raises(RuntimeError, match="randomness error mode"):
        torch.vmap(draw)(zeros)
