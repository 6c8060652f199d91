"""Streams against Random123, and the samplers against plain models fed with its words."""

import ctypes as c
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import abi
from harness.library import CallError

STATES = [
    (0, 0),
    (42, 7),
    (0xFEDCBA9876543210, 0x0123456789ABCDEF),
    # Adding the site carries into the top word.
    (1, 2**32 - 2),
    (2**64 - 1, 2**64 - 6),
]


@pytest.fixture(scope="module")
def philox(tmp_path_factory, pytestconfig):
    """Gives a row of four words for each block."""
    compiler = shutil.which("clang-22") or shutil.which("cc")
    if pytestconfig.option.device and not (compiler and Path("/usr/include/Random123").exists()):
        pytest.skip("needs a C compiler and Random123")
    oracle = tmp_path_factory.mktemp("oracle") / "philox.so"
    source = Path(__file__).with_name("philox_oracle.c")
    subprocess.run([compiler, "-shared", "-fPIC", "-O2", source, "-o", oracle], check=True)
    encrypt = c.CDLL(str(oracle)).encrypt_blocks
    encrypt.argtypes = [c.c_void_p, c.c_size_t, c.c_uint64, c.c_uint64]

    def words(seed, offset, blocks, attempt=0, seed_step=0):
        counters = np.empty((len(blocks), 2), np.uint64)
        counters[:, 0] = blocks.astype(np.uint64) + (attempt << 44)
        counters[:, 1] = offset
        encrypt(counters.ctypes.data, len(counters), seed, seed_step)
        return counters.view(np.uint32).astype(np.uint64)

    return words


def share(philox, seed, offset, elements, attempt=0, bits=32):
    """Each element's part of its block."""
    count = 128 // bits
    words = philox(seed, offset, elements // count, attempt)
    if bits == 64:
        words = words[:, ::2] << 32 | words[:, 1::2]
    elif bits == 16:
        words = words.astype(np.uint32).view(np.uint16)
    return words[np.arange(len(elements)), elements % count].astype(np.uint64)


def first_accepted(attempt_values, accepts):
    values, attempt = attempt_values(0), 0
    while not (accepted := accepts(values)).all():
        attempt += 1
        values = np.where(accepted, values, attempt_values(attempt))
    return values


def assert_stream(outputs, philox, seed, offset, elements):
    of_four, of_two, of_eight, retried, summed = (out.ravel().view(np.uint64) for out in outputs)
    np.testing.assert_array_equal(of_four, share(philox, seed, offset, elements))
    np.testing.assert_array_equal(of_two, share(philox, seed, offset + 1, elements, bits=64))
    np.testing.assert_array_equal(of_eight, share(philox, seed, offset + 2, elements, bits=16))
    expected = first_accepted(
        lambda attempt: share(philox, seed, offset + 3, elements, attempt), lambda w: w % 4 == 0
    )
    np.testing.assert_array_equal(retried, expected)
    terms = [philox(seed, offset + 4, elements, k)[:, 3] * (k < of_four % 4) for k in range(3)]
    np.testing.assert_array_equal(summed, sum(terms))


@pytest.mark.parametrize(("seed", "offset"), STATES)
def test_counter_layout(everywhere, philox, seed, offset):
    outputs = everywhere("philox_words", shape=(5003,), seed=seed, offset=offset)
    assert_stream(outputs, philox, seed, offset, np.arange(5003))


@pytest.mark.parametrize("origin", [1, 2**31, 2**32, 2**33, 2**34, 2**35, 2**44 - 2000])
def test_far_blocks(everywhere, philox, origin):
    """Each shard straddles the place where one kind of draw carries into the next word."""
    origin = max(origin - 1001, 1)
    outputs = everywhere("philox_words", shape=(3001,), seed=5, shard=((2**44,), (origin,)))
    assert_stream(outputs, philox, 5, 0, origin + np.arange(3001))


def test_block_of_a_huge_tensor(everywhere, philox):
    whole, origin, shape = (2**20 + 1, 3, 2**20 + 3), (2**20 - 4, 1, 777), (5, 2, 131)
    outputs = everywhere("philox_words", shape=shape, seed=5, shard=(whole, origin))
    places = [index.ravel() + start for index, start in zip(np.indices(shape), origin, strict=True)]
    assert_stream(outputs, philox, 5, 0, np.ravel_multi_index(places, whole))


@pytest.mark.parametrize("shape", [(), (0,), (1000,)])
def test_call_advances_by_its_sites(backend, shape):
    rng = abi.Rng(seed=3, offset=10)
    backend("philox_words", shape=shape, rng=rng)
    assert (rng.seed, rng.offset) == (3, 15)


def test_offset_never_wraps(everywhere):
    with pytest.raises(CallError, match=f"offset of rng is {2**64 - 5}"):
        everywhere("philox_words", shape=(1,), offset=2**64 - 5)


def test_element_with_its_own_state_draws_as_a_call_with_that_state(everywhere, fastest):
    """Some of the elements retry."""
    states = np.random.default_rng(0).integers(2**64 - 9, size=(2, 300), dtype=np.uint64)
    expected = [fastest("random_gamma", seed=s, offset=o) for s, o in states.T.tolist()]
    np.testing.assert_array_equal(everywhere("own_generators", *states.view(np.int64)), expected)


ELEMENTS = np.arange(20_001)


def test_uniform_is_the_top_bits(everywhere, philox):
    single = everywhere("random_uniform", shape=ELEMENTS.shape, seed=9)
    np.testing.assert_array_equal(single, (share(philox, 9, 0, ELEMENTS) >> 8) / 2**24)
    double = everywhere("random_uniform", shape=ELEMENTS.shape, dtype="float64", seed=9)
    bits = share(philox, 9, 0, ELEMENTS, bits=64)
    np.testing.assert_array_equal(double, (bits >> 37 << 26 | (bits & 0xFFFFFFFF) >> 6) / 2**53)


@pytest.mark.parametrize(("dtype", "bits"), [("float32", 32), ("float64", 64)])
def test_exponential_is_an_inversion(everywhere, philox, dtype, bits):
    samples = everywhere("random_exponential", shape=ELEMENTS.shape, dtype=dtype, seed=9)
    unit = (share(philox, 9, 0, ELEMENTS, bits=bits).astype(np.longdouble) + 0.5) / 2.0**bits
    tolerance = 2 * np.finfo(dtype).eps
    np.testing.assert_allclose(samples, -np.log(unit), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(
    ("count", "bits", "site"),
    [(10, 32, 0), (3 << 30, 32, 0), (1 << 32, 32, 0), ((1 << 32) + 1, 64, 2), (3 << 62, 64, 2)],
)
def test_randint_is_lemires_method(everywhere, philox, count, bits, site):
    low = -(count // 2)
    samples = everywhere(
        "random_randint", low=low, high=low + count, shape=(2001,), dtype="int64", seed=9
    )

    def product(attempt):
        # The first attempt has a site to itself.
        at, turn = (site + 1, attempt - 1) if attempt else (site, 0)
        return share(philox, 9, at, ELEMENTS[:2001], turn, bits).astype(object) * count

    products = first_accepted(product, lambda p: p % 2**bits >= 2**bits % count)
    assert samples.tolist() == (low + (products >> bits)).tolist()
