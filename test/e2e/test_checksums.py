"""Each law's stream is pinned, and holds on every back end, layout and number of threads.

A change here breaks users' seeds: make it on purpose with `./dev checksums`, and say so in the
changelog.
"""

import numpy as np
import pytest
from harness.backends import allocate
from harness.dtypes import assert_same_bits
from laws import LAWS, call_form

STATE = {"seed": 0x123456789ABCDEF, "offset": 2**40 + 5}
EVERY_DTYPE = [(law, dtype) for law in LAWS for dtype in LAWS[law].dtypes]


def mixed_inputs(law, dtype, rows):
    """The regimes in an order with no short period, and which one each row has."""
    regimes = np.array(LAWS[law].regimes(dtype), np.float64)
    kinds = np.arange(rows) ** 2 // 7 % 1009 % len(regimes)
    return regimes.T[:, kinds].copy(), kinds


def every_regime(run, form, law, dtype, **arguments):
    regimes = LAWS[law].regimes(dtype)
    calls = [(values, 263) for values in regimes]
    if dtype == "float32":
        # A large call may choose another method.
        calls += [(values, 40_961) for values in LAWS[law].any_dtype[: 1 + LAWS[law].counts]]
    parts = [call_form(run, form, law, *(v, dtype, n), **STATE, **arguments) for v, n in calls]
    return np.concatenate(parts)


@pytest.mark.parametrize("form", ["random", "like"])
@pytest.mark.parametrize(("law", "dtype"), EVERY_DTYPE)
def test_checksum_with_scalars(backend, golden, law, dtype, form):
    golden(f"random_{law}-{dtype}", every_regime(backend, form, law, dtype))


@pytest.mark.parametrize("strided", [False, True])
@pytest.mark.parametrize(("law", "dtype"), EVERY_DTYPE)
def test_checksum_with_tensors(backend, golden, law, dtype, strided):
    parts = []
    for rows, draws in [(1031, 1), (67, 19)]:
        inputs, _ = mixed_inputs(law, dtype, rows)
        out = allocate((rows, draws), dtype)
        if strided:
            inputs = np.asfortranarray(inputs[:, ::-1].repeat(2, axis=0))[::2, ::-1]
            out = allocate((draws, rows, 3), dtype)[::-1, :, 1].T
        backend(f"sample_{law}", *inputs, out=out, shape=(draws,), **STATE)
        parts.append(out.ravel())
    golden(f"sample_{law}-{dtype}", np.concatenate(parts))


@pytest.mark.parametrize(("law", "dtype"), EVERY_DTYPE)
def test_each_element_has_the_bits_of_its_own_parameters(fastest, law, dtype):
    # Too few for a table, which gives other bits.
    inputs, kinds = mixed_inputs(law, dtype, 251)
    mixed = fastest(f"sample_{law}", *inputs, dtype=dtype, **STATE)
    for kind, values in enumerate(LAWS[law].regimes(dtype)):
        alone = call_form(fastest, "random", law, values, dtype, 251, **STATE)
        assert_same_bits(mixed[kinds == kind], alone[kinds == kind], str(values))


@pytest.mark.parametrize("law", LAWS)
def test_strided_output(backend, law):
    params = dict(zip(LAWS[law].names, LAWS[law].any_dtype[0], strict=True))
    out = allocate((131, 7, 2), "float32")[:, ::-1, 0].T
    backend(f"random_{law}", out=out, **params, **STATE)
    assert_same_bits(out, backend(f"random_{law}", shape=(7, 131), **params, **STATE))


@pytest.mark.parametrize("law", LAWS)
def test_threads(fastest, law):
    inputs, _ = mixed_inputs(law, "float64", 200_001)

    def run(threads):
        given = {"context": {"num_threads": threads}, **STATE}
        values = LAWS[law].any_dtype[0]
        return (
            call_form(fastest, "random", law, values, "float32", 600_001, **given),
            fastest(f"sample_{law}", *inputs, dtype="float64", **given),
        )

    expected = run(1)
    for threads in (2, 7):
        for got, wanted in zip(run(threads), expected, strict=True):
            assert_same_bits(got, wanted, f"{threads} threads")
