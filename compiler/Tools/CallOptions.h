// The command line that `run` and `bench` share.
#ifndef OPKILN_COMPILER_TOOLS_CALLOPTIONS_H
#define OPKILN_COMPILER_TOOLS_CALLOPTIONS_H

#include "compiler/Tools/Backend.h"
#include "compiler/Tools/Command.h"
#include "compiler/Tools/Installation.h"

namespace opkiln {

/// Filled in place, since the back end may refer to the spec.
struct ReadyCall {
  Spec Operator;
  Call Arguments;
  Backend Runner;
  int32_t Threads = 0;
};

class CallOptions {
public:
  explicit CallOptions(llvm::cl::SubCommand &Owner);

  /// Checks the arguments, and compiles the one variant and target they need.
  llvm::Error prepare(ReadyCall &Ready);

private:
  enum class DeviceKind : uint8_t { CPU, CUDA, Interpreter };

  llvm::Expected<Target> chooseTarget() const;

  SpecLoader Loader;
  llvm::cl::opt<std::string> SpecName;
  llvm::cl::list<std::string> Words;
  llvm::cl::opt<DeviceKind> Device;
  llvm::cl::opt<std::string> TargetName;
  CountOption Seed, Offset, Threads;
};

} // namespace opkiln

#endif // OPKILN_COMPILER_TOOLS_CALLOPTIONS_H
