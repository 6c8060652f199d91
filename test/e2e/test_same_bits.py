"""A result depends on the inputs, the seed, the offset, the shape and the index alone."""

import ctypes
import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from cases import SAMPLERS, TYPICAL_SAMPLERS, random_bits
from harness import abi
from harness.dtypes import assert_same_bits


@pytest.mark.parametrize("case", SAMPLERS)
def test_golden_checksum(backend, golden, case):
    """A change here breaks users' seeds: make it on purpose, and say so in the changelog."""
    name, params = SAMPLERS[case]
    samples = backend(name, shape=(40_961,), seed=0x123456789ABCDEF, offset=2**40 + 5, **params)
    golden(case, samples)


@pytest.mark.parametrize("case", SAMPLERS)
def test_every_shape_starts_the_same_stream(everywhere, case):
    name, params = SAMPLERS[case]
    stream = everywhere(name, shape=(9000,), seed=1, **params)
    lengths = (0, 1, 2, 3, 5, 15, 16, 17, 63, 65, 127, 129, 1023, 1025, 4097)
    for shape in [(), (3, 0, 2), (7, 1, 11), (1,) * 16, *((n,) for n in lengths)]:
        expected = stream[: int(np.prod(shape))].reshape(shape)
        assert_same_bits(everywhere(name, shape=shape, seed=1, **params), expected, str(shape))


@pytest.mark.parametrize("case", ["uniform-float32", "normal-float64", "gamma_boosted-float32"])
def test_callers_rounding_mode(cpu, case):
    name, params = SAMPLERS[case]
    expected = cpu(name, shape=(100_000,), **params)
    libm, to_nearest, upward = ctypes.CDLL("libm.so.6"), 0, 0x800
    assert libm.fesetround(upward) == 0
    try:
        actual = cpu(name, shape=(100_000,), **params)
        one_and_a_little = 1 + np.float64(2**-60)
    finally:
        libm.fesetround(to_nearest)
    assert_same_bits(actual, expected)
    assert one_and_a_little > 1


class HostPool:
    """A host's parallel-for, which runs the tasks backwards on threads of its own."""

    def __init__(self):
        self.tasks = 0
        self.callback = abi.ParallelFor(self.run)

    def run(self, _host, count, task, data):
        self.tasks += count
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda index: task(data, index), reversed(range(count))))


def large_call(case):
    if case == "take":
        indices = np.random.default_rng(0).integers(-1000, 1000, 70_001)
        return ("take", random_bits((1000, 9), "int32"), indices), {}
    if case == "cumsum":
        return ("cumsum", random_bits((2**22 + 1,), "int64")), {}
    name, params = SAMPLERS[case]
    return (name,), {"shape": (600_001,), **params}


@pytest.mark.parametrize("case", [*TYPICAL_SAMPLERS, "take", "cumsum"])
def test_threads(cpu, case):
    inputs, params = large_call(case)
    expected = cpu(*inputs, context={"num_threads": 1}, **params)
    pool = HostPool()
    for context in [{"num_threads": 2}, {"num_threads": 7}, {"parallel_for": pool.callback}]:
        assert_same_bits(cpu(*inputs, context=context, **params), expected, str(context))
    assert pool.tasks > 1


@pytest.mark.parametrize("case", TYPICAL_SAMPLERS)
@pytest.mark.parametrize(
    ("whole", "cuts"),
    [
        ((20_001,), [(1, 2, 7, 4096, 9999)]),
        ((37, 301), [(1, 20), ()]),
        ((37, 301), [(), (1, 3, 130)]),
        ((9, 4096), [(4,), (1024, 2049)]),
        ((6, 5, 70), [(), (2, 2, 3), ()]),
        ((6, 5, 70), [(1,), (3,), (33,)]),
    ],
)
def test_shards(everywhere, case, whole, cuts):
    name, params = SAMPLERS[case]
    expected = everywhere(name, shape=whole, seed=2, **params)
    spans = [itertools.pairwise([0, *at, size]) for at, size in zip(cuts, whole, strict=True)]
    for block in itertools.product(*spans):
        part = expected[tuple(slice(*span) for span in block)]
        shard = (whole, [start for start, _ in block])
        actual = everywhere(name, shape=part.shape, seed=2, shard=shard, **params)
        assert_same_bits(actual, part, str(block))


@pytest.mark.parametrize("case", TYPICAL_SAMPLERS)
@pytest.mark.parametrize("middle", [2**31, 2**32, 2**33, 2**34, 2**44 - 1000])
def test_far_shards_overlap(everywhere, case, middle):
    name, params = SAMPLERS[case]
    wide = everywhere(name, shape=(2000,), shard=((2**44,), (middle - 1000,)), **params)
    narrow = everywhere(name, shape=(997,), shard=((2**44,), (middle + 3,)), **params)
    assert_same_bits(narrow, wide[1003:])
