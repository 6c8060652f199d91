// Images, their kernels, and launches.
#include "Driver.h"

#include <cstring>
#include <string_view>

namespace opkiln::sim {
namespace {

bool fitsDevice(const opkiln_sim_kernel &Kernel, unsigned Blocks,
                unsigned Threads) {
  constexpr unsigned MostThreads = 1024;
  constexpr int64_t MostParameterBytes = 4096;
  constexpr int64_t MostStaticSharedBytes = 49152;
  return Blocks >= 1 && Blocks <= INT32_MAX && Threads >= 1 &&
         Threads <= MostThreads && Kernel.frame_bytes <= MostParameterBytes &&
         Kernel.shared_bytes <= MostStaticSharedBytes;
}

} // namespace

DRIVER_API Result cuModuleLoadData(Module **Loaded,
                                   const opkiln_sim_image *Image) {
  // The first bytes of PTX or of a cubin read as a far larger count.
  constexpr uint64_t MostKernels = 1 << 20;
  return inContext([&](Context &Device) {
    if (!Image || static_cast<uint64_t>(Image->num_kernels) > MostKernels)
      return InvalidImage;
    if (Result Failure = checkSafeDuringCapture())
      return Failure;
    *Loaded = &Device.Modules.emplace_back(&Device);
    for (int64_t I = 0; I < Image->num_kernels; ++I)
      (*Loaded)->Functions.push_back({&Device, &Image->kernels[I]});
    return Success;
  });
}

DRIVER_API Result cuModuleUnload(Module *Unloaded) {
  return inContext([&](Context &Device) {
    auto IsIt = [&](const Module &Other) { return &Other == Unloaded; };
    return Device.Modules.remove_if(IsIt) ? Success : InvalidHandle;
  });
}

DRIVER_API Result cuModuleGetFunction(Function **Found, Module *Loaded,
                                      const char *Name) {
  return inContext([&](Context &Device) {
    if (!Loaded || Loaded->Owner != &Device)
      return InvalidHandle;
    for (Function &Candidate : Loaded->Functions) {
      if (std::string_view(Name) == Candidate.Kernel->name) {
        *Found = &Candidate;
        return Success;
      }
    }
    return NotFound;
  });
}

DRIVER_API Result cuLaunchKernel(Function *Launched, unsigned Blocks,
                                 unsigned BlocksY, unsigned BlocksZ,
                                 unsigned Threads, unsigned ThreadsY,
                                 unsigned ThreadsZ, unsigned DynamicSharedBytes,
                                 Stream *Handle, void **Parameters,
                                 void **Extra) {
  return onStream(Handle, [&](Stream &Queue) {
    if (!Launched || Launched->Owner != Queue.Owner)
      return InvalidHandle;
    const opkiln_sim_kernel &Kernel = *Launched->Kernel;
    // A kernel of this driver sees one axis, and has static shared memory only.
    if (!fitsDevice(Kernel, Blocks, Threads) || BlocksY != 1 || BlocksZ != 1 ||
        ThreadsY != 1 || ThreadsZ != 1 || DynamicSharedBytes || !Parameters ||
        Extra)
      return InvalidValue;
    std::vector<uint64_t> Frame((Kernel.frame_bytes + 7) / 8);
    std::memcpy(Frame.data(), Parameters[0], Kernel.frame_bytes);
    return enqueue(Queue, [&Kernel, Frame, Blocks, Threads] {
      return runGrid(Kernel, Frame.data(), Blocks, Threads);
    });
  });
}

} // namespace opkiln::sim
