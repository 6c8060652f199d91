/* Shares the tiles of one CPU step among threads. */
#ifndef OPKILN_RUNTIME_TILES_H
#define OPKILN_RUNTIME_TILES_H

#include "opkiln/plan.h"

/* A tile is about 10 us of work, so fewer do not repay waking a thread. */
enum { OPKILN_MIN_PARALLEL_TILES = 4 };

void opkiln_share_tiles(const opkiln_context *context, opkiln_cpu_kernel kernel,
                        const uint64_t *frame, int64_t tiles);

static inline void opkiln_run_tiles(const opkiln_context *context,
                                    opkiln_cpu_kernel kernel,
                                    const uint64_t *frame, int64_t tiles) {
  if (tiles >= OPKILN_MIN_PARALLEL_TILES && context->num_threads != 1)
    opkiln_share_tiles(context, kernel, frame, tiles);
  else if (tiles > 0)
    kernel(frame, 0, tiles);
}

#endif /* OPKILN_RUNTIME_TILES_H */
