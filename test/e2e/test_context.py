"""What a context carries from call to call: errors, streams and random state."""

import ctypes as c
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import abi
from harness.backends import allocate
from harness.dtypes import assert_same_bits
from harness.library import CallError

TABLE = np.arange(10.0)


def message_for(index):
    return f"take: indices[0] is {index}, but axis 0 of 'a' has size 10 [index_in_range]"


def queue_take(session, index):
    out = allocate((1,), "float64")
    session.call("take", [TABLE, np.array([index]), out], {})
    return out


def test_call_after_an_error_succeeds(backend):
    with backend.session() as session:
        for bad in (11, 12):
            with pytest.raises(CallError) as error:
                queue_take(session, bad)
            assert str(error.value) == message_for(bad)
            out = queue_take(session, 1)
            session.fetch(out)
            assert out.tolist() == [1]


def test_calls_from_new_threads(backend):
    def draw(seed):
        return backend("random_gamma", shape=(70_000,), seed=seed)

    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(draw, range(3)))
    for seed, result in enumerate(results):
        assert_same_bits(result, draw(seed))


def test_deferred_errors(gpu):
    with gpu.session(defer_errors=True) as session:
        outputs = [queue_take(session, index) for index in (3, 12, 11, 4)]
        with pytest.raises(CallError) as error:
            session.wait()
        assert str(error.value) == message_for(12)
        assert error.value.status == abi.Status.INDEX

        outputs.append(queue_take(session, 5))
        session.wait()
        for out, expected in [(outputs[0], 3), (outputs[3], 4), (outputs[4], 5)]:
            session.fetch(out)
            assert out.tolist() == [expected]


@pytest.mark.parametrize("name", ["random_normal", "random_gamma"])
def test_state_in_device_memory(gpu, open_backend, name):
    rng = abi.Rng(seed=2**63 + 5, offset=2**32 - 1)
    state = np.array([rng.seed, rng.offset], np.uint64)
    outputs = [allocate(shape, "float32") for shape in [(5000,), (0,), (5000,)]]
    with gpu.session(rng_on_device=True) as session:
        for out in outputs:
            session.call(name, [out], {}, session.place(state))
        for array in [*outputs, state]:
            session.fetch(array)
    for out in outputs:
        assert_same_bits(out, open_backend("cpu")(name, shape=out.shape, rng=rng))
    assert state.tolist() == [rng.seed, rng.offset]


def test_graph_replay_continues_the_stream(gpu, open_backend):
    rng, state, out = abi.Rng(seed=4), np.array([4, 0], np.uint64), allocate((999,), "float32")
    with (
        gpu.driver.stream() as stream,
        gpu.session(stream=stream, rng_on_device=True, defer_errors=True) as session,
    ):
        address = session.place(state)
        session.place(out)
        with gpu.driver.graph_of(
            stream, lambda: session.call("random_normal", [out], {}, address)
        ) as replay:
            for _ in range(2):
                replay()
                session.fetch(out)
                assert_same_bits(out, open_backend("cpu")("random_normal", shape=(999,), rng=rng))


def test_side_stream_keeps_order(gpu, open_backend):
    """A take that is queued behind a slow fill sees the filled table."""
    table, out = allocate((1 << 19,), "float64"), allocate((100,), "float64")
    indices = np.arange(-100, 0)
    with gpu.driver.stream() as stream, gpu.session(stream=stream) as session:
        # Copies wait for the device, so they all come first.
        for array in (table, indices, out):
            session.place(array)
        session.call("random_gamma", [table], {"alpha": 0.5}, c.byref(abi.Rng(7)))
        session.call("take", [table, indices, out], {})
        session.fetch(out)
    expected = open_backend("cpu")(
        "random_gamma", alpha=0.5, shape=table.shape, dtype="float64", seed=7
    )
    assert_same_bits(out, expected[indices])
