// The engine's own threads, which opkiln borrows.
#ifndef ENGINE_THREAD_POOL_H
#define ENGINE_THREAD_POOL_H

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace engine {

/// It runs one loop at a time, and the caller is one of its threads.
class thread_pool {
public:
  using task_function = void (*)(void *data, int64_t index);

  explicit thread_pool(int threads);
  ~thread_pool();

  void parallel_for(int64_t count, task_function task, void *data);
  int count_threads() const { return static_cast<int>(workers.size()) + 1; }
  int count_loops() const { return loops; }

private:
  void work();
  /// Needs the lock, and lets go of it during each task.
  void run_tasks(std::unique_lock<std::mutex> &lock);

  struct loop {
    task_function task;
    void *data;
    int64_t unstarted;
    int64_t unfinished;
  };

  std::mutex mutex;
  std::condition_variable changed;
  loop current = {};
  int loops = 0;
  bool is_closing = false;
  std::vector<std::thread> workers;
};

} // namespace engine

#endif // ENGINE_THREAD_POOL_H
