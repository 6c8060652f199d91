// Device memory, which is host memory that copies may reach only in bounds.
#include "Driver.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace opkiln::sim {
namespace {

char *bytesAt(uintptr_t Address) { return reinterpret_cast<char *>(Address); }

bool isAllocated(uintptr_t Address, size_t Bytes) {
  for (Context &Device : driver().Devices) {
    auto After = Device.Allocations.upper_bound(Address);
    if (After == Device.Allocations.begin())
      continue;
    auto [Begin, Size] = *std::prev(After);
    if (Address + Bytes <= Begin + Size)
      return true;
  }
  return Bytes == 0;
}

Result thenWait(Result Queued) {
  if (Queued != Success)
    return Queued;
  return onStream(nullptr, [](Stream &Queue) { return synchronize(Queue); });
}

} // namespace

DRIVER_API Result cuMemAlloc_v2(uintptr_t *Address, size_t Bytes) {
  constexpr size_t Alignment = 256;
  constexpr int Garbage = 0xa5;
  return inContext([&](Context &Device) {
    if (Bytes == 0)
      return InvalidValue;
    if (Result Failure = checkSafeDuringCapture())
      return Failure;
    void *Memory = nullptr;
    if (posix_memalign(&Memory, Alignment, Bytes) != 0)
      return OutOfMemory;
    std::memset(Memory, Garbage, Bytes);
    *Address = reinterpret_cast<uintptr_t>(Memory);
    Device.Allocations[*Address] = Bytes;
    return Success;
  });
}

DRIVER_API Result cuMemFree_v2(uintptr_t Address) {
  return inContext([&](Context &) {
    for (Context &Owner : driver().Devices) {
      if (!Owner.Allocations.contains(Address))
        continue;
      if (Result Failure = checkSafeDuringCapture())
        return Failure;
      if (Result Failure = drain(Owner))
        return Failure;
      Owner.Allocations.erase(Address);
      std::free(bytesAt(Address));
      return Success;
    }
    return InvalidValue;
  });
}

DRIVER_API Result cuMemcpyHtoDAsync_v2(uintptr_t To, const char *From,
                                       size_t Bytes, Stream *Handle) {
  return onStream(Handle, [&](Stream &Queue) {
    if (!isAllocated(To, Bytes))
      return InvalidValue;
    // The driver stages pageable memory before it returns.
    return enqueue(Queue, [To, Staged = std::vector(From, From + Bytes)] {
      std::ranges::copy(Staged, bytesAt(To));
      return Success;
    });
  });
}

DRIVER_API Result cuMemcpyDtoHAsync_v2(char *To, uintptr_t From, size_t Bytes,
                                       Stream *Handle) {
  return onStream(Handle, [&](Stream &Queue) {
    if (!isAllocated(From, Bytes))
      return InvalidValue;
    return enqueue(Queue, [=] {
      std::copy_n(bytesAt(From), Bytes, To);
      return Success;
    });
  });
}

DRIVER_API Result cuMemcpyHtoD_v2(uintptr_t To, const char *From,
                                  size_t Bytes) {
  return thenWait(cuMemcpyHtoDAsync_v2(To, From, Bytes, nullptr));
}

DRIVER_API Result cuMemcpyDtoH_v2(char *To, uintptr_t From, size_t Bytes) {
  return thenWait(cuMemcpyDtoHAsync_v2(To, From, Bytes, nullptr));
}

} // namespace opkiln::sim
