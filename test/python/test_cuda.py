"""The binding's CUDA paths, on the stand-in driver. No GPU or real framework takes part."""

import contextlib
import sys
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import opkiln as ok
import pytest
from device_arrays import DeviceArray, ExchangeAPI, make_cupy, to_host
from numpy.testing import assert_array_equal
from opkiln import _kinds


@pytest.fixture(scope="module")
def ops(drivers, simulated):
    return simulated


@pytest.fixture(scope="module")
def new_stream(drivers):
    with contextlib.ExitStack() as stack:
        yield lambda device: stack.enter_context(drivers[device].stream())


@pytest.fixture(scope="module")
def streams(new_stream):
    return {device: new_stream(device) for device in (0, 1)}


@pytest.fixture(scope="module")
def cupy(streams):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "cupy", make_cupy(streams))
        yield sys.modules["cupy"]


def expected_normals():
    return ok.ops.random_normal(shape=100, rng=ok.Rng(1))


def test_without_a_driver_the_error_says_so(run_python):
    printed = run_python("""
        import contextlib, ctypes, opkiln as ok
        with contextlib.suppress(OSError):
            ctypes.CDLL("libcuda.so.1")
            raise SystemExit(0)
        try:
            ok.ops.random_normal(device="cuda", kind="dlpack")
        except ok.DeviceError as error:
            print(error)
        else:
            print("no error")
    """)
    if not printed:
        pytest.skip("this machine has a CUDA driver")
    assert "there is no CUDA driver" in printed


def test_a_result_of_no_framework_is_ready_on_its_device(ops):
    result = ops.random_normal(shape=100, rng=ok.Rng(1), device="cuda:1", kind="dlpack")
    assert result.__dlpack_device__() == (2, 1)
    assert_array_equal(to_host(result), expected_normals(), strict=True)


def test_lists_follow_the_arrays_to_their_device(ops):
    table = DeviceArray([10, 20, 30], device=1)
    result = ops.take(table, [2, 0])
    assert result.__dlpack_device__() == (2, 1) and table.streams == [1]
    assert_array_equal(to_host(result), [30, 10])
    assert to_host(ops.take(table, [])).shape == (0,)


def test_a_result_goes_through_its_namespace(ops):
    class Standard(DeviceArray):
        def __array_namespace__(self):
            return types.SimpleNamespace(from_dlpack=lambda array: Standard(to_host(array)))

    result = ops.cumsum(Standard([1, 2, 3]))
    assert type(result) is Standard
    assert_array_equal(result.host, [1, 3, 6])


def test_errors_are_the_cpus(ops):
    table = DeviceArray(np.arange(10))
    with pytest.raises(IndexError, match=r"indices\[1\] is 11, but axis 0 of 'a' has size 10"):
        ops.take(table, [0, 11])
    assert to_host(ops.take(table, 1)) == 1
    with pytest.raises(
        ok.DeviceError, match="'indices' is on the CPU, but 'a' is on CUDA device 0"
    ):
        ops.take(table, np.array([0]))
    with pytest.raises(
        ok.DeviceError, match="'indices' is on CUDA device 0, but 'a' is on the CPU"
    ):
        ops.take(np.arange(3), DeviceArray([0]))


def test_a_call_is_queued_on_the_current_stream_of_its_device(ops, drivers, streams, cupy):
    with cupy.cuda.Device(1):
        result = ops.random_normal(shape=100, rng=ok.Rng(1), kind="cupy")
    assert type(result) is cupy.ndarray and result.device_id == 1
    assert result.streams == [streams[1]]
    drivers[1].synchronize(None)
    assert (result.host == 99).all()
    drivers[1].synchronize(streams[1])
    assert_array_equal(result.host, expected_normals(), strict=True)


def test_an_array_of_another_kind_makes_the_call_wait(ops, streams, cupy):
    out = DeviceArray(np.zeros(3, int))
    ops.cumsum(cupy.asarray([1, 2, 3]), out=out)
    assert out.streams == [streams[0]]
    assert_array_equal(out.host, [1, 3, 6])


def test_workspaces_serve_any_stream_thread_and_size(ops, drivers, new_stream, streams, cupy):
    def queue(size):
        streams[0] = new_stream(0)
        return [ops.cumsum(cupy.asarray(np.arange(each))) for each in (size, 20 * size)]

    results = [queue(size) for size in range(200, 220)]
    with ThreadPoolExecutor(1) as pool:
        results.append(pool.submit(queue, 300).result())
    drivers[0].call_in_context("cuCtxSynchronize")
    for pair in results:
        for sums in pair:
            assert_array_equal(sums.host, np.cumsum(np.arange(sums.host.size)))


def test_the_exchange_api_gives_the_array_and_the_stream(ops, drivers, streams, monkeypatch):
    api = ExchangeAPI(streams)
    kind = _kinds.Kind(exchange_api=api.capsule(), has_streams=True)
    monkeypatch.setitem(_kinds.KINDS_BY_TYPE, DeviceArray, kind)
    out = DeviceArray(np.zeros(100, np.float32), device=1)
    ops.random_normal(rng=ok.Rng(1), out=out)
    assert out.streams == ["borrowed"] and not out.host.any()
    drivers[1].synchronize(streams[1])
    assert_array_equal(out.host, expected_normals())


def test_a_capture_is_refused(ops, drivers, streams, cupy):
    def call():
        with pytest.raises(ValueError, match="the stream is being captured"):
            ops.random_normal(kind="cupy")

    with drivers[0].graph_of(streams[0], call) as replay:
        replay()
