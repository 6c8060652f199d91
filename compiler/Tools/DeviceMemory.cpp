#include "compiler/Tools/DeviceMemory.h"

#include "compiler/Tools/Installation.h"
#include "llvm/Support/FileSystem.h"

#include <dlfcn.h>

extern "C" {
#include "runtime/src/cuda_driver.h"
}

using namespace llvm;

namespace opkiln {
namespace {

std::string getStandInPath() {
  return getInstalledPath("lib/cuda-sim/libcuda.so.1");
}

/// Calls one of the runtime's functions that report to an operator's context.
template <typename Function, typename... Types>
Error report(Function *Callee, Types... Arguments) {
  opkiln_operator Caller = {.name = "opkiln"};
  opkiln_context Context;
  opkiln_context_init(&Context);
  if (Callee(&Caller, &Context, Arguments...) == OPKILN_OK)
    return Error::success();
  return createStringError(StringRef(Context.error).split(": ").second);
}

Error check(CUresult Result, const char *Function) {
  return report(opkiln_check_driver, Result, Function);
}

/// Leaves the driver unloaded if it has no device, to make room for the
/// stand-in.
bool hasRealDevice() {
  void *Driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!Driver)
    return false;
  auto Init =
      reinterpret_cast<decltype(opkiln_cuda.cuInit)>(dlsym(Driver, "cuInit"));
  if (Init && Init(0) == CUDA_SUCCESS)
    return true;
  dlclose(Driver);
  return false;
}

} // namespace

std::optional<std::string> findGPUTarget() {
  if (hasRealDevice())
    return DefaultGPUTarget.str();
  if (sys::fs::exists(getStandInPath()))
    return "cuda-sim";
  return std::nullopt;
}

Error openDriver(const Target &Machine) {
  static bool WasSimulated = Machine.isSimulated();
  if (WasSimulated != Machine.isSimulated())
    return createStringError("cuda-sim and a real CUDA target need different "
                             "drivers; run them in turn");
  // The runtime asks for libcuda.so.1 by name, and gets what is loaded here.
  if (Machine.isSimulated() && !dlopen(getStandInPath().c_str(), RTLD_NOW))
    return createStringError(
        Twine("cuda-sim needs the stand-in driver of a build tree: ") +
        dlerror());
  const opkiln_device *Device = nullptr;
  if (Error E = report(opkiln_open_device, 0, &Device))
    return E;
  return check(opkiln_cuda.cuCtxPushCurrent_v2(Device->context.handle),
               "cuCtxPushCurrent");
}

Error waitForDevice() {
  return check(opkiln_cuda.cuStreamSynchronize(nullptr), "cuStreamSynchronize");
}

Expected<DeviceMemory> DeviceMemory::upload(ArrayRef<char> Contents) {
  DeviceMemory Memory;
  if (Contents.empty())
    return Memory;
  CUdeviceptr Address = 0;
  if (Error E = check(opkiln_cuda.cuMemAlloc_v2(&Address, Contents.size()),
                      "cuMemAlloc"))
    return E;
  Memory.Address.reset(reinterpret_cast<void *>(Address), [Address](void *) {
    opkiln_cuda.cuMemFree_v2(Address);
  });
  // Calls use the same stream, so they come after the copy.
  if (Error E = check(opkiln_cuda.cuMemcpyHtoDAsync_v2(
                          Address, Contents.data(), Contents.size(), nullptr),
                      "cuMemcpyHtoDAsync"))
    return E;
  return Memory;
}

Error DeviceMemory::download(MutableArrayRef<char> Contents) const {
  if (Contents.empty())
    return Error::success();
  auto From = reinterpret_cast<CUdeviceptr>(getAddress());
  if (Error E = check(opkiln_cuda.cuMemcpyDtoHAsync_v2(
                          Contents.data(), From, Contents.size(), nullptr),
                      "cuMemcpyDtoHAsync"))
    return E;
  return waitForDevice();
}

} // namespace opkiln
