// The machines that opkiln compiles for.
#ifndef OPKILN_COMPILER_TARGET_TARGET_H
#define OPKILN_COMPILER_TARGET_TARGET_H

#include "opkiln/plan.h"
#include "llvm/Support/Error.h"

#include <string>

namespace opkiln {

/// The family of processors whose code a library holds, all under Linux.
enum class Platform : uint8_t { X86_64, AArch64 };

/// That of the target which every processor of the family runs.
llvm::StringRef getPlatformName(Platform Host);

struct Target {
  std::string Name;
  /// Levels count within a platform, so that of aarch64 is also the first.
  opkiln_architecture Architecture = OPKILN_BASELINE;
  /// 90 for sm_90, and 0 for cuda-sim.
  int32_t ComputeCapability = 0;
  /// CPU only: the 32-bit lanes of a vector.
  unsigned Lanes = 0;
  Platform Host = Platform::X86_64;

  bool isGPU() const { return Architecture == OPKILN_CUDA; }
  bool isSimulated() const { return isGPU() && ComputeCapability == 0; }

  /// What the code that runs on the host may assume, within its platform.
  opkiln_architecture getHostArchitecture() const {
    return isGPU() ? OPKILN_BASELINE : Architecture;
  }
  /// Whether that code may use fma, floor and float16.
  bool hostHasFma() const {
    return Host != Platform::X86_64 || getHostArchitecture() != OPKILN_BASELINE;
  }
};

/// Accepts x86-64, x86-64-v3, x86-64-v4, aarch64, cuda:sm_NN and two targets
/// for tests: cuda-sim, and x86-64-v3-wide, which is x86-64-v4's IR for an AVX2
/// processor.
llvm::Expected<Target> parseTarget(llvm::StringRef Name);

} // namespace opkiln

#endif // OPKILN_COMPILER_TARGET_TARGET_H
