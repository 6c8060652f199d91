"""Generators, threads and forked processes."""

import copy
import os
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import opkiln as ok
import pytest
from numpy.testing import assert_array_equal

SMALL, LARGE = 4, 50_000


def bits(rng=None, size=SMALL):
    return ok.ops.random_randint(-(2**63), 2**63 - 1, size, "int64", rng=rng)


def all_differ(*arrays):
    return len(np.unique(np.concatenate(arrays))) == sum(map(len, arrays))


def test_a_seed_gives_one_stream():
    rng = ok.Rng(seed=np.uint64(2**64 - 1))
    first, second = bits(rng), bits(rng)
    assert_array_equal(bits(ok.Rng(2**64 - 1)), first)
    assert all_differ(first, second, bits(ok.Rng(0)), bits(ok.Rng()), bits(ok.Rng()))


def test_the_state_is_a_value():
    rng = ok.Rng(5)
    bits(rng)
    assert repr(rng) == f"Rng(seed=5, offset={rng.offset})" and rng.offset > 0
    twins = [pickle.loads(pickle.dumps(rng)), copy.copy(rng), ok.Rng(rng.seed, rng.offset)]
    expected = bits(rng)
    for twin in twins:
        assert_array_equal(bits(twin), expected)


def test_bad_seeds():
    for seed in (-1, 2**64):
        with pytest.raises(ValueError, match=rf"seed is {seed}, but it must be from 0 to 2\*\*64"):
            ok.Rng(seed)
    with pytest.raises(TypeError, match=r"seed is 1\.0, but it must be an integer"):
        ok.Rng(1.0)


def test_children_are_independent_and_reproducible():
    parent = ok.Rng(1)
    children = parent.spawn(50)
    assert repr(children) == repr(ok.Rng(1).spawn(50))
    family = [*children, *parent.spawn(50), *children[0].spawn(50), *ok.Rng(2).spawn(50), parent]
    assert all_differ(*(bits(rng) for rng in family for _ in range(3)))


@pytest.mark.parametrize("size", [SMALL, LARGE])
def test_a_refused_call_draws_nothing(size):
    rng = ok.Rng(1, offset=7)
    with pytest.raises(ValueError, match="scale is -1"):
        ok.ops.random_normal(scale=-1, shape=size, rng=rng)
    assert rng.offset == 7
    spent = ok.Rng(1, offset=2**64 - 1)
    with pytest.raises(ValueError, match=r"must stay below 2\^64"):
        bits(spent, size)
    assert spent.offset == 2**64 - 1


def test_the_default_generator_can_be_seeded():
    ok.seed(9)
    assert_array_equal(bits(), bits(ok.Rng(9)))
    ok.seed()
    assert all_differ(bits(), bits(ok.Rng(9)))


def test_threads_that_share_a_generator_split_its_stream():
    sizes = [SMALL, LARGE] * 200
    shared, alone = ok.Rng(3), ok.Rng(3)
    with ThreadPoolExecutor(4) as pool:
        drawn = list(pool.map(lambda size: bits(shared, size)[0], sizes))
    assert sorted(drawn) == sorted(bits(alone)[0] for _ in sizes)


def test_each_thread_has_its_own_workspace():
    def count(ids):
        return ok.ops.take_backward(np.ones(ids.size), ids, (ids.max() + 1,))

    arrays = [np.arange(200_000) % classes for classes in range(7, 47)]
    with ThreadPoolExecutor(4) as pool:
        for ids, counts in zip(arrays, pool.map(count, arrays), strict=True):
            assert_array_equal(counts, np.bincount(ids))


def test_a_large_call_lets_other_threads_run():
    out, has_run = np.zeros(1 << 20), []
    gate = threading.Lock()
    gate.acquire()
    other = threading.Thread(target=lambda: has_run.append(gate.acquire()))
    other.start()
    # With no forced switch, the other thread runs only if a call releases the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e4)
    try:
        gate.release()
        for _ in range(1000):
            if has_run:
                break
            ok.ops.random_normal(out=out)
        assert has_run
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_the_thread_count_limits_the_pool_and_changes_no_result(run_python):
    printed = run_python("""
        import os, opkiln as ok
        def draw():
            before = len(os.listdir("/proc/self/task"))
            total = ok.ops.random_normal(shape=1 << 22, rng=ok.Rng(1)).sum()
            return total, len(os.listdir("/proc/self/task")) - before
        ok.set_num_threads(1)
        alone, started_for_one = draw()
        ok.set_num_threads(2)
        shared, started_for_two = draw()
        print(alone == shared, started_for_one, started_for_two, ok.get_num_threads())
    """)
    threads = min(2, len(os.sched_getaffinity(0)))
    assert printed == f"True 0 {threads - 1} {threads}"
    with pytest.raises(ValueError, match="count is 0"):
        ok.set_num_threads(0)


def test_forked_workers_draw_different_values(run_python):
    printed = run_python("""
        import multiprocessing, opkiln as ok
        def draw():
            return ok.ops.random_randint(0, 2**62, 1 << 20, "int64")[-1]
        ok.seed(1)
        seen = [draw()]
        forking = multiprocessing.get_context("fork")
        results = forking.SimpleQueue()
        for _ in range(3):
            forking.Process(target=lambda: results.put(draw())).start()
            seen.append(results.get())
        seen.append(draw())
        ok.seed(1)
        print(len(set(seen)), [draw(), draw()] == [seen[0], seen[-1]])
    """)
    assert printed == "5 True"
