// Streams, whose work runs only when someone waits for it, and their capture.
#include "Driver.h"

#include <algorithm>
#include <set>
#include <unistd.h>

namespace opkiln::sim {
namespace {

constexpr int RelaxedCapture = 2;
thread_local int CaptureMode = 0;

Stream *findStream(Context &Device, Stream *Handle) {
  constexpr uintptr_t LegacyStream = 1, PerThreadStream = 2;
  if (reinterpret_cast<uintptr_t>(Handle) <= LegacyStream)
    return &Device.DefaultStream;
  if (reinterpret_cast<uintptr_t>(Handle) == PerThreadStream) {
    Stream *&Own = Device.ThreadStreams[gettid()];
    return Own ? Own : Own = &Device.Streams.emplace_back(&Device);
  }
  for (Stream &Candidate : Device.Streams)
    if (&Candidate == Handle && !Candidate.IsDestroyed)
      return Handle;
  return nullptr;
}

bool isDefault(const Stream &Queue) {
  return &Queue == &Queue.Owner->DefaultStream;
}

/// Spoils the device's captures that `IsAffected`; returns whether any was.
template <typename Predicate>
bool spoilCaptures(Context &Device, Predicate IsAffected) {
  bool Spoiled = false;
  for (Stream &Queue : Device.Streams)
    if (Queue.Capture && IsAffected(Queue))
      Spoiled = Queue.IsCaptureInvalid = true;
  return Spoiled;
}

bool spoilsBlockingCapture(Stream &Queue) {
  return isDefault(Queue) && spoilCaptures(*Queue.Owner, [](Stream &Other) {
           return Other.IsBlocking;
         });
}

bool takeTurns(const Stream &A, const Stream &B) {
  return &A == &B || (isDefault(A) && B.IsBlocking) ||
         (isDefault(B) && A.IsBlocking);
}

/// Runs the queued work of `Awaited` streams, and the work that it follows.
Result runQueued(Context &Device, std::set<const Stream *> Awaited) {
  std::vector<Work> Due;
  std::deque<std::pair<Stream *, Work>> Left;
  for (; !Device.Queue.empty(); Device.Queue.pop_back()) {
    auto &Newest = Device.Queue.back();
    if (std::ranges::none_of(Awaited, [&](const Stream *Later) {
          return takeTurns(*Later, *Newest.first);
        })) {
      Left.push_front(std::move(Newest));
      continue;
    }
    Awaited.insert(Newest.first);
    Due.push_back(std::move(Newest.second));
  }
  Device.Queue = std::move(Left);
  for (; !Due.empty(); Due.pop_back())
    if (Result Failure = Due.back()())
      return Failure;
  return Success;
}

} // namespace

Result onStream(Stream *Handle, const std::function<Result(Stream &)> &Body) {
  return inContext([&](Context &Device) {
    Stream *Found = findStream(Device, Handle);
    return Found ? Body(*Found) : InvalidHandle;
  });
}

Result checkSafeDuringCapture() {
  bool Spoiled = false;
  if (CaptureMode != RelaxedCapture)
    for (Context &Device : driver().Devices)
      Spoiled |= spoilCaptures(Device, [](Stream &) { return true; });
  return Spoiled ? CaptureUnsupported : Success;
}

Result enqueue(Stream &Queue, Work Item) {
  if (spoilsBlockingCapture(Queue))
    return CaptureImplicit;
  if (Queue.Capture)
    Queue.Capture->push_back(std::move(Item));
  else
    Queue.Owner->Queue.emplace_back(&Queue, std::move(Item));
  return Queue.IsCaptureInvalid ? CaptureInvalidated : Success;
}

Result synchronize(Stream &Queue) {
  if (Queue.Capture) {
    Queue.IsCaptureInvalid = true;
    return CaptureUnsupported;
  }
  if (spoilsBlockingCapture(Queue))
    return CaptureImplicit;
  if (Result Failure = checkSafeDuringCapture())
    return Failure;
  return runQueued(*Queue.Owner, {&Queue});
}

Result synchronize(Context &Device) {
  if (spoilCaptures(Device, [](Stream &) { return true; }))
    return CaptureUnsupported;
  return drain(Device);
}

Result drain(Context &Device) {
  std::set<const Stream *> All;
  for (auto &[Queue, Item] : Device.Queue)
    All.insert(Queue);
  return runQueued(Device, All);
}

DRIVER_API Result cuCtxSynchronize() {
  return inContext([](Context &Device) { return synchronize(Device); });
}

DRIVER_API Result cuStreamCreate(Stream **Created, unsigned Flags) {
  constexpr unsigned NonBlocking = 1;
  return inContext([&](Context &Device) {
    if (Flags > NonBlocking)
      return InvalidValue;
    *Created = &Device.Streams.emplace_back(&Device, Flags != NonBlocking);
    return Success;
  });
}

DRIVER_API Result cuStreamDestroy_v2(Stream *Handle) {
  return onStream(Handle, [](Stream &Queue) {
    if (isDefault(Queue))
      return InvalidHandle;
    Queue.IsDestroyed = true;
    return Success;
  });
}

DRIVER_API Result cuStreamSynchronize(Stream *Handle) {
  return onStream(Handle, [](Stream &Queue) { return synchronize(Queue); });
}

DRIVER_API Result cuThreadExchangeStreamCaptureMode(int *Mode) {
  std::swap(*Mode, CaptureMode);
  return Success;
}

DRIVER_API Result cuStreamIsCapturing(Stream *Handle, int *Status) {
  return onStream(Handle, [&](Stream &Queue) {
    auto BlocksIt = [](Stream &Other) {
      return Other.Capture && Other.IsBlocking;
    };
    if (isDefault(Queue) && std::ranges::any_of(Queue.Owner->Streams, BlocksIt))
      return CaptureImplicit;
    *Status = Queue.Capture.has_value() + Queue.IsCaptureInvalid;
    return Success;
  });
}

/// Every capture is in the global mode, which is the strictest.
DRIVER_API Result cuStreamBeginCapture_v2(Stream *Handle, int /*Mode*/) {
  return onStream(Handle, [](Stream &Queue) {
    if (isDefault(Queue))
      return CaptureUnsupported;
    if (Queue.Capture)
      return IllegalState;
    Queue.Capture.emplace();
    return Success;
  });
}

DRIVER_API Result cuStreamEndCapture(Stream *Handle, Graph **Captured) {
  return onStream(Handle, [&](Stream &Queue) {
    if (!Queue.Capture)
      return IllegalState;
    *Captured = Queue.IsCaptureInvalid ? nullptr : new Graph(*Queue.Capture);
    Queue.Capture.reset();
    Queue.IsCaptureInvalid = false;
    return *Captured ? Success : CaptureInvalidated;
  });
}

} // namespace opkiln::sim
