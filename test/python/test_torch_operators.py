"""Operators as torch.ops, called eagerly."""

import numpy as np
import opkiln as ok
import opkiln.torch
import pytest
import torch
from opkiln._library import get_description
from torch.testing import assert_close
from torch_cases import make_call

ops = torch.ops.opkiln
STATE = torch.tensor([7, 11])


def opcheck(packet, **arguments):
    """Checks the overload that PyTorch picks."""
    name = torch._C._jit_resolve_packet(packet._qualified_op_name, **arguments)
    torch.library.opcheck(getattr(packet, name), (), arguments)


@pytest.mark.parametrize("name", ok.ops.__all__)
def test_every_operator(name):
    function, arguments = getattr(ok.ops, name), make_call(name)
    description = get_description(function)
    draws = description.draw_sites > 0
    expected = function(**arguments, **{"rng": ok.Rng(*STATE.tolist())} if draws else {})
    actual = getattr(ops, name)(**arguments, **{"state": STATE} if draws else {})
    if isinstance(actual, tuple):
        actual = [result for result in actual if result is not None]
        expected = expected if isinstance(expected, tuple) else [expected]
        assert_close(actual, [torch.as_tensor(each) for each in expected], rtol=0, atol=0)
    else:
        assert_close(actual, torch.as_tensor(expected), rtol=0, atol=0)

    for at in [*(rule.input for rule in description.gradients), *description.unread_inputs]:
        tensor = description.inputs[at].name
        if "float32" in description.type_variables[description.inputs[at].type_variable].allowed:
            arguments[tensor] = arguments[tensor].float().requires_grad_()
    opcheck(getattr(ops, name), **arguments)


def test_every_kind_of_overload(registered):
    ids, ones = torch.tensor([1, 0]), torch.ones(2, 3)
    opcheck(ops.random_normal, loc=ones, scale=2.0, shape=[4, 2, 3], state=STATE)
    opcheck(ops.random_randint, low=-3, high=ids[:, None] + 1, dtype=torch.int8)
    opcheck(registered.roles.shifted_rows, a=5, ids=ids, get_negated=True)
    opcheck(registered.roles.shifted_rows, a=ones.long(), ids=ids, gain=ids + 1, shift=ids[0])
    opcheck(registered.roles.descend, w=ones, slope=ones, rate=ids + 1)
    opcheck(registered.mine.awkward, lambda_=2.0, shape=[3])
    opcheck(registered.examples.dropout, x=ones.requires_grad_(), p=0.5)


def test_a_parameter_may_be_a_tensor_of_any_shape():
    loc = torch.tensor([[1.0], [5.0]])
    drawn = ops.random_normal(loc, 2, [2, 9], state=STATE)
    assert torch.equal(drawn, ok.ops.random_normal(loc, 2, (2, 9), rng=ok.Rng(7, 11)))
    assert ops.random_normal(scale=torch.ones(1, 1)).shape == (1, 1)
    assert ops.random_normal(torch.tensor(3), 0) == 3


def test_picking_an_overload_prints_no_tensor(monkeypatch):
    printed, ones = [], torch.ones(3)
    monkeypatch.setattr(torch.Tensor, "__repr__", lambda tensor: printed.append(tensor) or "")
    ops.random_normal(ones, scale=ones)
    ops.random_normal(0, ones, state=STATE)
    ops.choice(3, [2], p=ones)
    assert not printed


def test_an_operator_with_many_arguments(registered):
    inputs = [torch.ones(2, dtype=torch.float64)] * 8
    assert len(registered.mine.long_sum.overloads()) == 2
    assert registered.mine.long_sum(*inputs, 1, 2).tolist() == [11, 11]
    assert registered.mine.long_sum(*inputs, z=torch.tensor([1, 2])).tolist() == [9, 10]
    opcheck(registered.mine.long_sum, **dict(zip("abcdefghz", [*inputs, inputs[0]], strict=True)))


def test_an_output_that_is_not_asked_for_is_none(registered):
    out, negated = registered.roles.shifted_rows(5, torch.tensor([2]))
    assert out.tolist() == [2] and negated is None


def test_views_and_lazy_negation():
    table = torch.arange(12.0).reshape(3, 4).T[1:]
    assert torch.equal(ops.take(table, torch.tensor([2, 0]), 1), table[:, [2, 0]])
    assert ops.take(torch.tensor([2j]).conj().imag, torch.tensor(0)) == -2
    assert torch.equal(
        ops.random_normal(shape=[4], state=torch.tensor([[7, 0], [11, 0]])[:, 0]),
        ops.random_normal(shape=[4], state=STATE),
    )


def test_meta_tensors(registered):
    results = [
        ops.random_normal(shape=[2, 3], dtype=torch.half, device="meta"),
        ops.take(torch.empty(9, 3, dtype=torch.half, device="meta"), torch.zeros(2, device="meta")),
        registered.mine.awkward(lambda_=1, shape=[2, 3], device="meta").half(),
    ]
    assert {(x.shape, x.dtype, x.is_meta) for x in results} == {((2, 3), torch.half, True)}


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_wrong_types_have_the_runtimes_errors(device):
    table = torch.ones(2, device=device)
    with pytest.raises(ValueError, match=r"take: .*axis.* 3"):
        ops.take(table, table, 3)
    with pytest.raises(TypeError, match="cumsum: 'a' is float32, but it must be int32 or int64"):
        ops.cumsum(table)
    with pytest.raises(ValueError, match="mode is 'wrp', but it must be 'raise', 'wrap' or 'clip'"):
        ops.take(table, table, 0, "wrp")


def test_wrong_values():
    with pytest.raises(IndexError, match=r"indices\[0\] is 11, but axis 0 of 'a' has size 10"):
        ops.take(torch.ones(10), torch.tensor([11]))
    with pytest.raises(ValueError, match="scale is -1"):
        ops.random_normal(0, -1)
    with pytest.raises(TypeError, match=r"'a' is torch\.int16"):
        ops.take(torch.ones(1, dtype=torch.int16), torch.tensor(0))
    with pytest.raises(RuntimeError, match="overflowed"):
        ops.one_hot(torch.tensor(0), 2**62)
    for state in (STATE[:1], STATE.int(), STATE[0], STATE.double()):
        with pytest.raises(ValueError, match=r"the state must be an int64 tensor of shape \(2,\)"):
            ops.random_normal(state=state)


def test_the_workspace_comes_from_pytorchs_allocator():
    with torch.profiler.profile(profile_memory=True) as profile:
        order = ops.permutation(100_000)
    events = profile.profiler.kineto_results.events()
    assert sum(max(event.nbytes(), 0) for event in events) > order.nbytes + 4 * len(order)
    assert np.array_equal(np.sort(order.numpy()), np.arange(100_000))


def test_calls_run_on_pytorchs_threads(run_python):
    printed = run_python("""
        import os, torch, opkiln.torch
        results = []
        for threads in (1, 3):
            torch.set_num_threads(threads)
            before = len(os.listdir("/proc/self/task"))
            results.append(torch.ops.opkiln.random_normal(shape=[1 << 20], state=torch.arange(2)))
            print(len(os.listdir("/proc/self/task")) - before)
        before = len(os.listdir("/proc/self/task"))
        print(torch.equal(results[0] + 1, results[1] + 1))
        print(len(os.listdir("/proc/self/task")) - before)
    """)
    assert printed.split() == ["0", "2", "True", "0"]


def test_registering(registered, mine, roles):
    assert opkiln.torch.register(mine, "mine") is torch.ops.mine
    with pytest.raises(ValueError, match=r"torch\.ops\.mine holds another library"):
        opkiln.torch.register(roles, "mine")
    with pytest.raises(RuntimeError, match="aten"):
        opkiln.torch.register(mine, "aten")
    with pytest.raises(ValueError, match="must be an identifier"):
        opkiln.torch.register(mine, "my::ops")
    with pytest.raises(TypeError, match=r"must come from opkiln\.compile"):
        opkiln.torch.register("libmine.so", "other")


def test_a_specs_text_and_names_do_not_disturb_a_schema(registered, mine):
    assert registered.mine.awkward.__doc__ == mine.awkward.__doc__
    assert registered.mine.awkward("twice", lambda_=2, shape=[1]) == 4
    assert str(registered.mine.scaled_product.default._schema) == (
        "mine::scaled_product(Tensor x, Tensor y, Scalar lambda_=-0.001, "
        'str state="twice") -> (Tensor, Tensor)'
    )
