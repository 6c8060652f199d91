// Switches stacks. swapcontext would make a system call for each switch.
#ifndef OPKILN_TEST_SIM_FIBER_H
#define OPKILN_TEST_SIM_FIBER_H

#include <cstddef>

namespace opkiln::sim {

/// One at a time runs, on the thread that resumes it.
class Fiber {
public:
  Fiber();
  Fiber(const Fiber &) = delete;
  Fiber &operator=(const Fiber &) = delete;
  ~Fiber();

  /// The next `resume` calls `Entry`, which must end by suspending for good.
  void restart(void (*Entry)());
  void resume();
  void suspend();

private:
  char *Stack;
  void *Suspended = nullptr;
  void *Resumer = nullptr;
};

} // namespace opkiln::sim

#endif // OPKILN_TEST_SIM_FIBER_H
