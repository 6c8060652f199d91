"""PyTorch, JAX and plain DLPack arrays on the CPU."""

import subprocess

import jax
import jax.numpy as jnp
import numpy as np
import opkiln as ok
import pytest
import torch
from numpy.testing import assert_array_equal
from opkiln import _core, _kinds

normal, take = ok.ops.random_normal, ok.ops.take
DTYPES = _core.DTYPE_NAMES[1:]


@pytest.fixture(params=["exchange_api", "dlpack"])
def any_torch(request, monkeypatch):
    """Also as a PyTorch from before DLPack's C exchange API."""
    if request.param == "dlpack":
        monkeypatch.setattr(torch.Tensor, "__dlpack_c_exchange_api__", None)
        monkeypatch.setitem(_kinds.KINDS_BY_TYPE, torch.Tensor, _kinds.Torch())


@pytest.mark.parametrize("dtype", DTYPES)
def test_torch_in_torch_out(any_torch, dtype):
    table = torch.arange(60).reshape(3, 4, 5).to(getattr(torch, dtype)).permute(2, 0, 1)[1::2]
    ids = torch.tensor([3, 0, 3])
    result = take(table, ids, axis=2)
    assert type(result) is torch.Tensor and result.dtype == table.dtype
    assert torch.equal(result, table.index_select(2, ids))
    assert take(table, ids[:0]).shape == (0, 3, 4)


def test_out_is_written_in_place(any_torch):
    whole = torch.zeros(4, 3, dtype=torch.bfloat16)
    column = whole[:, 1]
    assert normal(2, 0, out=column) is column
    assert whole.tolist() == [[0, 2, 0]] * 4


def test_mixed_arguments_give_a_tensor():
    for a, indices in [(torch.tensor([5, 6]), [1]), (np.array([5, 6]), torch.tensor([1]))]:
        assert torch.equal(take(a, indices), torch.tensor([6]))
    out = np.zeros(1, int)
    assert take(torch.tensor([5, 6]), [1], out=out) is out


@pytest.mark.parametrize(
    "options", [{"kind": "torch"}, {"device": torch.device("cpu")}, {"dtype": torch.float32}]
)
def test_ways_to_ask_for_a_tensor(options):
    result = normal(torch.tensor(1.0), shape=torch.Size([2, 3]), rng=ok.Rng(1), **options)
    assert type(result) is torch.Tensor
    assert_array_equal(result.numpy(), normal(1, shape=(2, 3), rng=ok.Rng(1)), strict=True)


def test_the_default_device_of_torch_does_not_move_a_result():
    table = torch.ones(2)
    with torch.device("meta"):
        assert take(table, 0).device == table.device


def test_a_gradient_is_never_dropped_in_silence(any_torch):
    weights = torch.ones(3, requires_grad=True)
    calls = {
        "a": lambda: take(weights, [0]),
        "out": lambda: normal(4, 0, out=weights),
        "loc": lambda: normal(weights.sum()),
    }
    for name, call in calls.items():
        with pytest.raises(ValueError, match=f"'{name}' requires a gradient"):
            call()
    with torch.no_grad():
        for call in calls.values():
            call()
    assert weights.tolist() == [4, 4, 4]


@pytest.mark.filterwarnings("ignore:`torch.jit.script` is deprecated")
def test_a_tangent_is_never_dropped_in_silence():
    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level():
        assert take(torch.ones(2), 0) == 1
        with pytest.raises(ValueError, match="'a' has a tangent"):
            take(forward_ad.make_dual(torch.ones(2), torch.ones(2)), 0)


@pytest.mark.parametrize("transform", [jax.jit, jax.grad])
def test_a_traced_array_is_refused(transform):
    with pytest.raises(TypeError, match="'a' is being traced"):
        transform(lambda table: take(table, 0))(jnp.ones(2))


def test_autograd_notices_an_overwritten_tensor():
    saved = torch.ones(3)
    loss = (torch.ones(3, requires_grad=True) * saved).sum()
    normal(out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_tensors_that_cannot_be_used():
    with pytest.raises(ValueError, match="'a' is negated lazily"):
        take(torch.tensor([1j]).conj().imag, 0)
    for call in (
        lambda: take(torch.zeros(1, dtype=torch.int16), 0),
        lambda: take(torch.zeros(1, dtype=torch.int16), 0, out=torch.tensor(0)),
    ):
        with pytest.raises(TypeError, match=r"'a' is torch\.int16, which is none of"):
            call()
    with pytest.raises(ValueError, match="'out' overlaps itself"):
        normal(out=torch.zeros(1).expand(3))
    for tensor in (torch.ones(2, device="meta"), torch.ones(2).to_sparse()):
        with pytest.raises(TypeError, match="take: 'a' cannot be read through DLPack"):
            take(tensor, 0)


@pytest.mark.parametrize("dtype", ["bool", "int32", "bfloat16", "float32"])
def test_jax_in_jax_out(dtype):
    table = jnp.arange(12).reshape(3, 4).astype(dtype)
    result = take(table, jnp.array([2, 0]), axis=1)
    assert isinstance(result, jax.Array)
    assert_array_equal(np.asarray(result), np.asarray(table)[:, [2, 0]], strict=True)
    assert take(table, []).shape == (0, 4)


def test_jax_arrays_are_never_written_or_narrowed():
    with pytest.raises(ValueError, match="'out' is a JAX array, which is read-only"):
        normal(out=jnp.zeros(3))
    with pytest.raises(TypeError, match="the result is float64, but JAX would cut it to float32"):
        normal(dtype="float64", kind="jax")
    with jax.enable_x64(True):
        assert normal(0.1, 0, dtype=jnp.float64, kind="jax").item() == 0.1


class Exporter:
    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class OldExporter(Exporter):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


@pytest.mark.parametrize("wrap", [Exporter, OldExporter])
def test_any_dlpack_array_works(wrap):
    assert_array_equal(take(wrap(np.arange(5)[::-1]), [0]), [4], strict=True)
    out = wrap(np.zeros(2))
    assert normal(3, 0, out=out) is out
    assert_array_equal(out.array, [3, 3])


def test_a_read_only_export_is_no_output():
    frozen = Exporter(np.frombuffer(bytes(8)))
    assert take(frozen, 0) == 0
    with pytest.raises(ValueError, match="'out' is read-only"):
        normal(out=frozen)


@pytest.mark.parametrize("order", ["opkiln, torch, jax", "jax, torch, opkiln"])
def test_any_order_of_imports(run_python, order):
    printed = run_python(f"""
        import {order}
        print(opkiln.ops.take(torch.arange(3) * 2, 1), opkiln.ops.take(jax.numpy.arange(3) * 2, 2))
        try:
            opkiln.ops.take(torch.arange(3), 3)
        except IndexError:
            print("caught")
    """)
    assert printed == "tensor(2) 4\ncaught"


def test_importing_loads_no_framework_and_no_llvm(run_python):
    printed = run_python("""
        import sys, opkiln
        opkiln.ops.take([1], [0])
        maps = open("/proc/self/maps").read()
        print({"torch", "jax"} & sys.modules.keys(), "libLLVM" in maps, "libopkiln_ops" in maps)
    """)
    assert printed == "set() False True"


def test_the_binding_keeps_its_cxx_runtime_to_itself():
    def show(*command):
        return subprocess.check_output([*command, _core.__file__], text=True)

    assert "libstdc++" not in show("readelf", "--dynamic")
    assert show("nm", "--dynamic", "--defined-only", "--just-symbols").split() == ["PyInit__core"]
