// The state of the stand-in CUDA driver. It refuses all that a real driver may
// refuse, and does as little as it may until someone waits.
#ifndef OPKILN_TEST_SIM_DRIVER_H
#define OPKILN_TEST_SIM_DRIVER_H

#include "opkiln/plan.h"

#include <array>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#define DRIVER_API extern "C" __attribute__((visibility("default")))

namespace opkiln::sim {

/// The values of CUresult.
enum Result : int32_t {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NotInitialized = 3,
  InvalidDevice = 101,
  InvalidImage = 200,
  InvalidContext = 201,
  InvalidHandle = 400,
  IllegalState = 401,
  NotFound = 500,
  ContextIsDestroyed = 709,
  LaunchFailed = 719,
  CaptureUnsupported = 900,
  CaptureInvalidated = 901,
  CaptureImplicit = 906,
};

using Work = std::function<Result()>;
using Graph = std::vector<Work>;

struct Context;

struct Stream {
  Context *Owner = nullptr;
  /// Whether it takes turns with the default stream.
  bool IsBlocking = true;
  bool IsDestroyed = false;
  std::optional<Graph> Capture;
  bool IsCaptureInvalid = false;
};

struct Function {
  Context *Owner;
  const opkiln_sim_kernel *Kernel;
};

struct Module {
  Context *Owner;
  std::vector<Function> Functions;
};

/// The primary context of a device.
struct Context {
  /// 0 until it is retained, and again after a reset.
  uint64_t Id = 0;
  Stream DefaultStream{this};
  /// By the system's number for a thread.
  std::map<int, Stream *> ThreadStreams;
  std::list<Stream> Streams;
  std::list<Module> Modules;
  /// The size of the allocation at each address.
  std::map<uintptr_t, size_t> Allocations;
  /// All that has been queued and not yet run, oldest first.
  std::deque<std::pair<Stream *, Work>> Queue;
};

/// Every entry point holds the mutex.
struct Driver {
  std::mutex Mutex;
  bool IsInitialized = false;
  uint64_t LastId = 0;
  std::array<Context, 2> Devices;
};

Driver &driver();

/// Runs `Body` on this thread's current context, under the driver's mutex.
Result inContext(const std::function<Result(Context &)> &Body);
/// Likewise, on a stream that must belong to that context.
Result onStream(Stream *Handle, const std::function<Result(Stream &)> &Body);

Result enqueue(Stream &Queue, Work Item);
/// Runs what the stream holds and what that must wait for, and nothing else.
Result synchronize(Stream &Queue);
Result synchronize(Context &Device);
/// As that, but it is no concern of a capture.
Result drain(Context &Device);
/// Fails, and spoils the capture, if this thread may not allocate or wait now.
Result checkSafeDuringCapture();

/// Fails if a block's threads disagree at a barrier or a shuffle.
Result runGrid(const opkiln_sim_kernel &Kernel, const uint64_t *Frame,
               int64_t Blocks, int64_t Threads);

} // namespace opkiln::sim

#endif // OPKILN_TEST_SIM_DRIVER_H
