// Runs the threads of each block of a grid.
#include "Driver.h"
#include "Fiber.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <xmmintrin.h>

namespace opkiln::sim {
namespace {

constexpr int64_t WarpSize = 32;

enum class Stop : uint8_t { AtBarrier, AtShuffle, Finished };

struct Thread : opkiln_sim_thread {
  const opkiln_sim_kernel *Kernel = nullptr;
  const uint64_t *Frame = nullptr;
  Fiber *Stack = nullptr;
  Stop Stopped = Stop::Finished;
  uint32_t Offered = 0;
  uint32_t Received = 0;
  int32_t SourceLane = 0;
};

/// A GPU has no flush-to-zero or rounding mode of the host's.
class IEEEMode {
public:
  IEEEMode() { _mm_setcsr(_MM_MASK_MASK); }
  IEEEMode(const IEEEMode &) = delete;
  IEEEMode &operator=(const IEEEMode &) = delete;
  ~IEEEMode() { _mm_setcsr(HostMode); }

private:
  unsigned HostMode = _mm_getcsr();
};

// The driver's mutex guards these.
Thread *Resumed;
bool StoppedWithoutFiber;

void stop(Thread &Self, Stop Why) {
  Self.Stopped = Why;
  if (Self.Stack)
    Self.Stack->suspend();
  else
    StoppedWithoutFiber = true;
}

void barrier(opkiln_sim_thread *Self) {
  stop(static_cast<Thread &>(*Self), Stop::AtBarrier);
}

uint32_t shuffle(opkiln_sim_thread *Base, uint32_t Value, int32_t From) {
  auto &Self = static_cast<Thread &>(*Base);
  Self.Offered = Value;
  Self.SourceLane = From;
  stop(Self, Stop::AtShuffle);
  return Self.Received;
}

void runThread() {
  Thread &Self = *Resumed;
  Self.Kernel->run(Self.Frame, &Self);
  stop(Self, Stop::Finished);
}

bool stoppedAlike(std::span<Thread> Threads) {
  return std::ranges::all_of(Threads, [&](const Thread &Other) {
    return Other.Stopped == Threads.front().Stopped;
  });
}

/// Runs a warp to its next barrier or its end. False if its lanes diverge.
bool runWarp(std::span<Thread> Warp) {
  for (;;) {
    for (Thread &Lane : Warp) {
      Resumed = &Lane;
      Lane.Stack->resume();
    }
    if (!stoppedAlike(Warp))
      return false;
    if (Warp.front().Stopped != Stop::AtShuffle)
      return true;
    if (Warp.size() != WarpSize)
      return false;
    // As on hardware, only the low five bits choose the lane.
    for (Thread &Lane : Warp)
      Lane.Received = Warp[Lane.SourceLane & (WarpSize - 1)].Offered;
  }
}

/// Warps go forwards and backwards in turn, so that a missing barrier shows
/// whichever way the data flows.
bool runWithFibers(std::span<Thread> Block, bool Backwards) {
  for (Thread &Member : Block)
    Member.Stack->restart(runThread);
  size_t Warps = (Block.size() + WarpSize - 1) / WarpSize;
  for (;; Backwards = !Backwards) {
    for (size_t I = 0; I < Warps; ++I) {
      std::span Rest =
          Block.subspan((Backwards ? Warps - 1 - I : I) * WarpSize);
      if (!runWarp(Rest.first(std::min<size_t>(WarpSize, Rest.size()))))
        return false;
    }
    if (!stoppedAlike(Block))
      return false;
    if (Block.front().Stopped == Stop::Finished)
      return true;
  }
}

bool runInTurn(std::span<Thread> Block) {
  StoppedWithoutFiber = false;
  for (Thread &Member : Block)
    Member.Kernel->run(Member.Frame, &Member);
  return !StoppedWithoutFiber;
}

} // namespace

Result runGrid(const opkiln_sim_kernel &Kernel, const uint64_t *Frame,
               int64_t Blocks, int64_t Threads) {
  constexpr int Poison = 0xa5;
  struct alignas(64) Line {
    std::array<char, 64> Bytes;
  };
  static auto &Fibers = *new std::deque<Fiber>;
  while (Kernel.synchronizes && std::ssize(Fibers) < Threads)
    Fibers.emplace_back();

  std::vector<Line> Shared(Kernel.shared_bytes / sizeof(Line) + 1);
  std::vector<Thread> Block;
  Block.reserve(Threads);
  for (int64_t I = 0; I < Threads; ++I)
    Block.push_back({{I, 0, Shared.data(), barrier, shuffle},
                     &Kernel,
                     Frame,
                     Kernel.synchronizes ? &Fibers[I] : nullptr});

  IEEEMode Mode;
  // Last block first, since no kernel may count on the obvious order.
  for (int64_t Index = Blocks - 1; Index >= 0; --Index) {
    std::memset(Shared.data(), Poison, Kernel.shared_bytes);
    for (Thread &Member : Block)
      Member.block = Index;
    if (!(Kernel.synchronizes ? runWithFibers(Block, Index % 2 != 0)
                              : runInTurn(Block)))
      return LaunchFailed;
  }
  return Success;
}

} // namespace opkiln::sim
