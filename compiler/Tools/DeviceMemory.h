// Memory on the first CUDA device, through the driver that is opened on demand.
#ifndef OPKILN_COMPILER_TOOLS_DEVICEMEMORY_H
#define OPKILN_COMPILER_TOOLS_DEVICEMEMORY_H

#include "compiler/Target/Target.h"
#include "llvm/ADT/ArrayRef.h"

namespace opkiln {

/// Its PTX also runs on every later GPU.
constexpr llvm::StringRef DefaultGPUTarget = "cuda:sm_80";

/// The target for this machine's GPU, or else cuda-sim if its driver is here.
std::optional<std::string> findGPUTarget();

/// Opens the driver that runs `Machine`: the system's, or for cuda-sim the
/// stand-in of the build tree. A process can hold only one of them.
llvm::Error openDriver(const Target &Machine);

/// The rest needs an open driver.
llvm::Error waitForDevice();

class DeviceMemory {
public:
  /// Allocates, and copies `Contents` there.
  static llvm::Expected<DeviceMemory> upload(llvm::ArrayRef<char> Contents);
  llvm::Error download(llvm::MutableArrayRef<char> Contents) const;
  void *getAddress() const { return Address.get(); }

private:
  std::shared_ptr<void> Address;
};

} // namespace opkiln

#endif // OPKILN_COMPILER_TOOLS_DEVICEMEMORY_H
