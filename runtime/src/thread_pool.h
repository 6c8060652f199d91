/* The threads of one library. They start at first need and never end. */
#ifndef OPKILN_RUNTIME_THREAD_POOL_H
#define OPKILN_RUNTIME_THREAD_POOL_H

#include <stdbool.h>
#include <stdint.h>

/* Any one of the `threads` that may call it must be able to finish the job. */
typedef void (*opkiln_pool_work)(void *data, int32_t threads);

/* Calls `work` on this thread, and on those of the pool that wake before it
 * returns: `most` threads at most, and no more than this one has cores. Returns
 * false, having done nothing, if there is one core or the pool is busy. */
bool opkiln_run_on_pool(opkiln_pool_work work, void *data, int32_t most);

#endif /* OPKILN_RUNTIME_THREAD_POOL_H */
