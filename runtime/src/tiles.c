#include "tiles.h"

#include "processor.h"
#include "thread_pool.h"

#include <stdatomic.h>

/* What a host's parallel-for is offered when nothing limits the threads. */
enum { MAX_HOST_TASKS = 256 };

typedef struct shared_step {
  opkiln_cpu_kernel kernel;
  const uint64_t *frame;
  int64_t tiles;
  _Atomic int64_t next_tile;
} shared_step;

/* Chunks shrink as the work runs out: long ones suit the prefetcher, and short
 * ones let all threads finish together. */
static void take_chunks(void *data, int32_t threads) {
  shared_step *step = data;
  opkiln_float_mode host_mode = opkiln_enter_ieee_mode();
  int64_t first = atomic_load_explicit(&step->next_tile, memory_order_relaxed);
  while (first < step->tiles) {
    int64_t end = first + 1 + (step->tiles - first) / (4 * (int64_t)threads);
    if (!atomic_compare_exchange_weak(&step->next_tile, &first, end))
      continue;
    step->kernel(step->frame, first, end);
    first = end;
  }
  opkiln_leave_ieee_mode(host_mode);
}

typedef struct host_job {
  shared_step *step;
  int32_t tasks;
} host_job;

static void run_host_task(void *data, int64_t index) {
  (void)index;
  host_job *job = data;
  take_chunks(job->step, job->tasks);
}

void opkiln_share_tiles(const opkiln_context *context, opkiln_cpu_kernel kernel,
                        const uint64_t *frame, int64_t tiles) {
  shared_step step = {kernel, frame, tiles, 0};
  int32_t most = context->num_threads;
  if (most == 0)
    most = context->parallel_for ? MAX_HOST_TASKS : INT32_MAX;
  /* Each thread should get two tiles. */
  if (most > tiles / 2)
    most = (int32_t)(tiles / 2);

  if (context->parallel_for) {
    host_job job = {&step, most};
    context->parallel_for(context->parallel_for_host, most, run_host_task,
                          &job);
  } else if (!opkiln_run_on_pool(take_chunks, &step, most)) {
    kernel(frame, 0, tiles);
  }
}
