/* Times calls of 16 elements. `./dev bench-c` runs it. */
#include "timed.h"

#include <opkiln/binding.h>
#include <opkiln/dtypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ELEMENTS = 16, CALLS_IN_BATCH = 1000, BATCHES = 1001 };

static opkiln_context context;
static opkiln_rng rng;
static int64_t size = ELEMENTS;
static int64_t unit_stride = 1;

typedef struct workload {
  const opkiln_operator *op;
  const DLTensor *tensors[3];
  opkiln_binding binding;
} workload;

static opkiln_status call(workload *work) {
  return work->op->call(work->op, &context, work->tensors, NULL, &rng);
}

static opkiln_status run_binding(workload *work) {
  return opkiln_run_binding(&work->binding, &context, &rng);
}

static void require(opkiln_status status) {
  if (status == OPKILN_OK)
    return;
  fprintf(stderr, "%s\n", context.error);
  exit(1);
}

/* A thread's own clock leaves out the time that other programs take. */
static double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static int compare(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static double median_time(opkiln_status (*run)(workload *), workload *work) {
  double times[BATCHES];
  for (int batch = 0; batch < BATCHES; ++batch) {
    double start = nanoseconds();
    for (int i = 0; i < CALLS_IN_BATCH; ++i)
      require(run(work));
    times[batch] = (nanoseconds() - start) / CALLS_IN_BATCH;
  }
  qsort(times, BATCHES, sizeof *times, compare);
  return times[BATCHES / 2];
}

static void report(workload work) {
  require(opkiln_bind(work.op, &context, work.tensors, NULL, &work.binding));
  printf("| `%s` | %.0f | %.0f |\n", work.op->name, median_time(call, &work),
         median_time(run_binding, &work));
}

static DLTensor describe(void *data, opkiln_dtype dtype) {
  return (DLTensor){.data = data,
                    .device = {kDLCPU, 0},
                    .ndim = 1,
                    .dtype = opkiln_dtype_to_dlpack(dtype),
                    .shape = &size,
                    .strides = &unit_stride};
}

int main(void) {
  static float values[ELEMENTS], results[ELEMENTS];
  static int64_t positions[ELEMENTS];
  for (int i = 0; i < ELEMENTS; ++i)
    positions[i] = 5 * i % ELEMENTS;
  DLTensor table = describe(values, OPKILN_FLOAT32);
  DLTensor ids = describe(positions, OPKILN_INT64);
  DLTensor out = describe(results, OPKILN_FLOAT32);
  opkiln_context_init(&context);

  puts("| 16 float32 elements | A call, ns | A run of its binding, ns "
       "|\n|---|---|---|");
  report((workload){&timed_random_uniform_operator, {&out}});
  report((workload){&timed_random_normal_operator, {&out}});
  report((workload){&timed_take_operator, {&table, &ids, &out}});
}
