// Devices, and each thread's stack of contexts.
#include "Driver.h"

#include <algorithm>

namespace opkiln::sim {
namespace {

// No destructor, since a host's thread-local objects may call the driver last.
thread_local std::array<Context *, 64> ContextStack;
thread_local size_t Depth = 0;

Context *current() { return Depth ? ContextStack[Depth - 1] : nullptr; }

Result checkDevice(int Device) {
  std::scoped_lock Lock(driver().Mutex);
  if (!driver().IsInitialized)
    return NotInitialized;
  return static_cast<size_t>(Device) < driver().Devices.size() ? Success
                                                               : InvalidDevice;
}

} // namespace

Driver &driver() {
  // Never destroyed, since a host's own destructors may still call the driver.
  static auto *Instance = new Driver;
  return *Instance;
}

Result inContext(const std::function<Result(Context &)> &Body) {
  std::scoped_lock Lock(driver().Mutex);
  if (!driver().IsInitialized)
    return NotInitialized;
  if (!current())
    return InvalidContext;
  return current()->Id ? Body(*current()) : ContextIsDestroyed;
}

DRIVER_API Result cuInit(unsigned Flags) {
  if (Flags != 0)
    return InvalidValue;
  std::scoped_lock Lock(driver().Mutex);
  driver().IsInitialized = true;
  return Success;
}

DRIVER_API Result cuGetErrorString(Result Code, const char **Text) {
  static const std::map<Result, const char *> Texts = {
      {Success, "no error"},
      {InvalidValue, "invalid argument"},
      {OutOfMemory, "out of memory"},
      {NotInitialized, "cuInit has not been called"},
      {InvalidDevice, "no such device"},
      {InvalidImage, "the image is not an opkiln_sim_image"},
      {InvalidContext, "no context is current"},
      {InvalidHandle, "the handle is not one of the current context"},
      {IllegalState, "the stream is in the wrong state"},
      {NotFound, "no such kernel"},
      {ContextIsDestroyed, "the context was reset"},
      {LaunchFailed, "the threads of a block diverged at a barrier or shuffle"},
      {CaptureUnsupported, "not allowed while a stream is being captured"},
      {CaptureInvalidated, "an earlier error spoiled the capture"},
      {CaptureImplicit, "the default stream would wait for a captured stream"},
  };
  auto Found = Texts.find(Code);
  *Text = Found == Texts.end() ? nullptr : Found->second;
  return *Text ? Success : InvalidValue;
}

DRIVER_API Result cuDeviceGetCount(int *Count) {
  *Count = static_cast<int>(driver().Devices.size());
  return checkDevice(0);
}

DRIVER_API Result cuDeviceGet(int *Device, int Ordinal) {
  *Device = Ordinal;
  return checkDevice(Ordinal);
}

DRIVER_API Result cuDeviceGetAttribute(int *Value, int Attribute, int Device) {
  constexpr int CapabilityMajor = 75;
  constexpr int CapabilityMinor = 76;
  if (Attribute != CapabilityMajor && Attribute != CapabilityMinor)
    return InvalidValue;
  *Value = 0;
  return checkDevice(Device);
}

DRIVER_API Result cuDevicePrimaryCtxRetain(Context **Primary, int Device) {
  if (Result Failure = checkDevice(Device))
    return Failure;
  std::scoped_lock Lock(driver().Mutex);
  *Primary = &driver().Devices[Device];
  if (!(*Primary)->Id)
    (*Primary)->Id = ++driver().LastId;
  return Success;
}

/// Old handles and addresses stay readable, so that their use is an error and
/// no crash.
DRIVER_API Result cuDevicePrimaryCtxReset_v2(int Device) {
  if (Result Failure = checkDevice(Device))
    return Failure;
  std::scoped_lock Lock(driver().Mutex);
  Context &Primary = driver().Devices[Device];
  Primary.Id = 0;
  Primary.Queue.clear();
  Primary.Allocations.clear();
  Primary.ThreadStreams.clear();
  for (Stream &Queue : Primary.Streams)
    Queue.IsDestroyed = true;
  for (Module &Loaded : Primary.Modules)
    for (Function &Kernel : Loaded.Functions)
      Kernel.Owner = nullptr;
  return Success;
}

DRIVER_API Result cuCtxGetId(Context *Asked, uint64_t *Id) {
  std::scoped_lock Lock(driver().Mutex);
  *Id = Asked->Id;
  return *Id ? Success : ContextIsDestroyed;
}

DRIVER_API Result cuCtxPushCurrent_v2(Context *Pushed) {
  if (std::ranges::none_of(driver().Devices,
                           [&](Context &Device) { return &Device == Pushed; }))
    return InvalidContext;
  if (Depth == ContextStack.size())
    return OutOfMemory;
  ContextStack[Depth++] = Pushed;
  return Success;
}

DRIVER_API Result cuCtxPopCurrent_v2(Context **Popped) {
  if (!current())
    return InvalidContext;
  if (Popped)
    *Popped = current();
  --Depth;
  return Success;
}

DRIVER_API Result cuCtxSetCurrent(Context *Current) {
  cuCtxPopCurrent_v2(nullptr);
  return Current ? cuCtxPushCurrent_v2(Current) : Success;
}

DRIVER_API Result cuCtxGetCurrent(Context **Current) {
  *Current = current();
  return Success;
}

} // namespace opkiln::sim
