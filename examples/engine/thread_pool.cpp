#include "thread_pool.h"

namespace engine {

thread_pool::thread_pool(int threads) {
  while (count_threads() < threads)
    workers.emplace_back([this] { work(); });
}

thread_pool::~thread_pool() {
  {
    std::scoped_lock lock(mutex);
    is_closing = true;
  }
  changed.notify_all();
  for (std::thread &worker : workers)
    worker.join();
}

void thread_pool::run_tasks(std::unique_lock<std::mutex> &lock) {
  while (current.unstarted > 0) {
    int64_t index = --current.unstarted;
    lock.unlock();
    current.task(current.data, index);
    lock.lock();
    if (--current.unfinished == 0)
      changed.notify_all();
  }
}

void thread_pool::work() {
  std::unique_lock lock(mutex);
  while (!is_closing) {
    run_tasks(lock);
    changed.wait(lock, [&] { return is_closing || current.unstarted > 0; });
  }
}

void thread_pool::parallel_for(int64_t count, task_function task, void *data) {
  std::unique_lock lock(mutex);
  current = {task, data, count, count};
  ++loops;
  changed.notify_all();
  run_tasks(lock);
  changed.wait(lock, [&] { return current.unfinished == 0; });
}

} // namespace engine
