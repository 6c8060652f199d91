#include "Memory.h"

#include <algorithm>
#include <cstring>
#include <new>

namespace opkiln::python {
namespace {

constexpr std::align_val_t Alignment{OPKILN_WORKSPACE_ALIGNMENT};

/// Makes a device current while it lives, and raises the driver's errors.
class OnDevice {
public:
  explicit OnDevice(int32_t Id, const opkiln_operator *Caller = nullptr) {
    check(opkiln_open_device(Caller, &Errors, Id, &GPU), Errors);
    expect(opkiln_cuda.cuCtxPushCurrent_v2(GPU->context.handle),
           "cuCtxPushCurrent");
  }
  OnDevice(const OnDevice &) = delete;
  OnDevice &operator=(const OnDevice &) = delete;
  ~OnDevice() { opkiln_pop_context(); }

  void expect(CUresult Result, const char *Function) {
    check(opkiln_check_driver(nullptr, &Errors, Result, Function), Errors);
  }

  const opkiln_device *GPU = nullptr;

private:
  opkiln_context Errors;
};

} // namespace

Memory::Memory(Device Where, size_t Bytes) : Size(Bytes) {
  if (!Where) {
    Data = operator new(Bytes, Alignment);
    return;
  }
  OnDevice Current(*Where);
  CUdeviceptr Address = 0;
  Current.expect(
      opkiln_cuda.cuMemAlloc_v2(&Address, std::max<size_t>(Bytes, 1)),
      "cuMemAlloc");
  Data = reinterpret_cast<void *>(Address);
  GPU = Current.GPU;
}

Memory::~Memory() {
  if (!GPU) {
    operator delete(Data, Alignment);
    return;
  }
  // At exit the driver may be gone, and the memory with it.
  if (opkiln_cuda.cuCtxPushCurrent_v2(GPU->context.handle) != CUDA_SUCCESS)
    return;
  opkiln_cuda.cuCtxSynchronize();
  opkiln_cuda.cuMemFree_v2(reinterpret_cast<CUdeviceptr>(Data));
  opkiln_pop_context();
}

void Memory::fill(const void *HostBytes) {
  if (!GPU) {
    std::memcpy(Data, HostBytes, Size);
    return;
  }
  OnDevice Current(GPU->id);
  Current.expect(
      opkiln_cuda.cuMemcpyHtoDAsync_v2(reinterpret_cast<CUdeviceptr>(Data),
                                       HostBytes, Size, nullptr),
      "cuMemcpyHtoDAsync");
  waitForStream(GPU->id, nullptr);
}

void waitForStream(int32_t DeviceId, void *Stream) {
  OnDevice Current(DeviceId);
  CUresult Result;
  {
    nb::gil_scoped_release Unlocked;
    Result = opkiln_cuda.cuStreamSynchronize(static_cast<CUstream>(Stream));
  }
  Current.expect(Result, "cuStreamSynchronize");
}

bool isCapturing(const opkiln_operator &Op, int32_t DeviceId, void *Stream) {
  OnDevice Current(DeviceId, &Op);
  CUstreamCaptureStatus Status;
  Current.expect(
      opkiln_cuda.cuStreamIsCapturing(static_cast<CUstream>(Stream), &Status),
      "cuStreamIsCapturing");
  return Status != OPKILN_CU_STREAM_CAPTURE_STATUS_NONE;
}

} // namespace opkiln::python
