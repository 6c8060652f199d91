"""Blocks of all zeros and of all ones, fed to the first attempt of each draw of each law."""

import numpy as np
import pytest
from harness import abi
from laws import LAWS, WIDE

# Philox is a bijection. Running it backwards from such a block, for seed after seed, soon gives
# a counter whose attempt is 0. These are the seed, the offset and the block.
STATES = {
    "zeros": (15458113, 0xED1DA4369D94D9C3, 0xB9F3924427),
    "ones": (7965023, 0x9DEBB9D13B8D3C16, 0x11D7E0ED5E0),
}


def at_block(bits, site=0, values_in_block=4):
    """The arguments of a call whose draw at `site` takes that block."""
    seed, offset, block = STATES[bits]
    shard = ((2**44,), (block * values_in_block,))
    return {"seed": seed, "offset": offset - site, "shard": shard, "shape": (values_in_block,)}


def count_sites(run, name, **params):
    rng = abi.Rng()
    run(name, rng=rng, **params)
    return rng.offset


@pytest.mark.parametrize(("bits", "word"), [("zeros", 0), ("ones", 2**32 - 1)])
def test_states_give_their_blocks(everywhere, bits, word):
    assert everywhere("philox_words", **at_block(bits))[0].tolist() == [word] * 4


@pytest.mark.parametrize("dtype", WIDE)
@pytest.mark.parametrize("law", LAWS)
def test_samples_stay_in_the_support(everywhere, fastest, law, dtype):
    name, known = f"random_{law}", LAWS[law]
    for values in known.regimes(dtype):
        params = {**dict(zip(known.names, values, strict=True)), "dtype": dtype}
        # At other parameters, a right sample may overflow.
        moderate = values in known.any_dtype
        run = everywhere if values in known.any_dtype[:2] else fastest
        samples = [
            run(name, **params, **at_block(bits, site, values_in_block))
            for site in range(count_sites(fastest, name, **params))
            for bits in STATES
            for values_in_block in (1, 2, 4)
        ]
        samples = np.concatenate(samples).astype(np.float64)
        low, high = known.oracle(*values).support()
        assert low <= samples.min() <= samples.max() <= high, values
        assert np.isfinite(samples).all() or not moderate, values


@pytest.mark.parametrize(("dtype", "width"), [("float32", 32), ("float64", 64)])
@pytest.mark.parametrize("law", ["gumbel", "rayleigh", "weibull", "pareto", "power"])
def test_both_tails_reach_as_far_as_the_bits_allow(everywhere, law, dtype, width):
    values = LAWS[law].any_dtype[0]
    params = {**dict(zip(LAWS[law].names, values, strict=True)), "dtype": dtype}
    ends = [everywhere(f"random_{law}", **params, **at_block(b, 0, 128 // width)) for b in STATES]
    least, greatest = sorted(float(end[0]) for end in ends)
    oracle = LAWS[law].oracle(*values)
    assert oracle.cdf(least) * 2.0 ** (width + 1) == pytest.approx(1, rel=1e-4)
    if law == "power":
        assert greatest == 1
    else:
        assert oracle.sf(greatest) * 2.0 ** (width + 1) == pytest.approx(1, rel=1e-4)
