/* Random123's Philox4x32-10. A block is four words of counter, in and out.
 * Each block's seed is `seed_step` more than the last one's. */
#include <Random123/philox.h>
#include <stddef.h>

/* NOLINTNEXTLINE(misc-use-internal-linkage): Python calls it. */
void encrypt_blocks(philox4x32_ctr_t *blocks, size_t count, uint64_t seed,
                    uint64_t seed_step) {
  for (size_t i = 0; i < count; ++i, seed += seed_step) {
    philox4x32_key_t key = {{(uint32_t)seed, (uint32_t)(seed >> 32)}};
    blocks[i] = philox4x32(blocks[i], key);
  }
}
