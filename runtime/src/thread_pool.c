#include "thread_pool.h"

#include "processor.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

/* Tens of microseconds: enough to catch the next step of a plan. */
enum { SPINS_BEFORE_SLEEP = 2000 };

typedef struct job {
  opkiln_pool_work work;
  void *data;
  int32_t threads;
  /* Workers follow the affinity of the thread that they help. */
  cpu_set_t cores;
} job;

typedef struct thread_pool {
  /* Held by the one caller whose job the pool runs. It guards num_workers. */
  atomic_bool busy;
  int32_t num_workers;

  pthread_mutex_t mutex;
  pthread_cond_t job_posted;
  pthread_cond_t job_left;
  /* These change under the mutex; the atomic ones are also polled. */
  const job *job;
  int32_t free_seats;
  atomic_uint jobs_posted;
  atomic_int working;
} thread_pool;

#define IDLE_POOL                                                              \
  {.mutex = PTHREAD_MUTEX_INITIALIZER,                                         \
   .job_posted = PTHREAD_COND_INITIALIZER,                                     \
   .job_left = PTHREAD_COND_INITIALIZER}

static thread_pool pool = IDLE_POOL;

/* A child has none of the workers, nor the thread that may have held a lock. */
static void forget_workers(void) { pool = (thread_pool)IDLE_POOL; }

__attribute__((constructor)) static void survive_fork(void) {
  pthread_atfork(NULL, NULL, forget_workers);
}

static const job *take_seat(unsigned *jobs_seen) {
  for (int i = 0; i < SPINS_BEFORE_SLEEP && pool.jobs_posted == *jobs_seen; ++i)
    opkiln_pause();
  pthread_mutex_lock(&pool.mutex);
  while (pool.free_seats == 0 || pool.jobs_posted == *jobs_seen)
    pthread_cond_wait(&pool.job_posted, &pool.mutex);
  *jobs_seen = pool.jobs_posted;
  --pool.free_seats;
  ++pool.working;
  const job *taken = pool.job;
  pthread_mutex_unlock(&pool.mutex);
  return taken;
}

static void *run_worker(void *unused) {
  (void)unused;
  pthread_setname_np(pthread_self(), "opkiln");
  cpu_set_t cores;
  CPU_ZERO(&cores);
  for (unsigned jobs_seen = 0;;) {
    const job *taken = take_seat(&jobs_seen);
    if (!CPU_EQUAL(&cores, &taken->cores)) {
      cores = taken->cores;
      sched_setaffinity(0, sizeof cores, &cores);
    }
    taken->work(taken->data, taken->threads);

    pthread_mutex_lock(&pool.mutex);
    if (--pool.working == 0)
      pthread_cond_signal(&pool.job_left);
    pthread_mutex_unlock(&pool.mutex);
  }
  return NULL;
}

/* Where the system refuses a thread, the others do its share. */
static void start_workers(int32_t count) {
  /* Workers inherit the mask, and so never take the host's signals. */
  sigset_t all, host_mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &host_mask);
  pthread_t thread;
  while (pool.num_workers < count &&
         pthread_create(&thread, NULL, run_worker, NULL) == 0) {
    pthread_detach(thread);
    ++pool.num_workers;
  }
  pthread_sigmask(SIG_SETMASK, &host_mask, NULL);
}

static void post_job(const job *posted) {
  int32_t seats = posted->threads - 1;
  if (pool.num_workers < seats)
    start_workers(seats);
  pthread_mutex_lock(&pool.mutex);
  pool.job = posted;
  pool.free_seats = seats;
  ++pool.jobs_posted;
  pthread_mutex_unlock(&pool.mutex);
  for (int32_t i = 0; i < seats; ++i)
    pthread_cond_signal(&pool.job_posted);
}

/* Waits for the workers that came, and not for those still waking. */
static void close_job(void) {
  pthread_mutex_lock(&pool.mutex);
  pool.free_seats = 0;
  pthread_mutex_unlock(&pool.mutex);
  for (int i = 0; i < SPINS_BEFORE_SLEEP; ++i) {
    if (pool.working == 0)
      return;
    opkiln_pause();
  }
  pthread_mutex_lock(&pool.mutex);
  while (pool.working != 0)
    pthread_cond_wait(&pool.job_left, &pool.mutex);
  pthread_mutex_unlock(&pool.mutex);
}

bool opkiln_run_on_pool(opkiln_pool_work work, void *data, int32_t most) {
  job posted = {.work = work, .data = data};
  if (sched_getaffinity(0, sizeof posted.cores, &posted.cores) != 0)
    return false;
  int32_t cores = CPU_COUNT(&posted.cores);
  posted.threads = cores < most ? cores : most;
  if (posted.threads < 2 || atomic_exchange(&pool.busy, true))
    return false;
  post_job(&posted);
  work(data, posted.threads);
  close_job();
  pool.busy = false;
  return true;
}
