#include "compiler/Target/Target.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace opkiln {

StringRef getPlatformName(Platform Host) {
  return Host == Platform::AArch64 ? "aarch64" : "x86-64";
}

Expected<Target> parseTarget(StringRef Name) {
  std::vector<Target> Known = {
      {"x86-64", OPKILN_BASELINE, 0, 4},
      {"x86-64-v3", OPKILN_X86_64_V3, 0, 8},
      {"x86-64-v4", OPKILN_X86_64_V4, 0, 16},
      {"x86-64-v3-wide", OPKILN_X86_64_V3, 0, 16},
      {"aarch64", OPKILN_BASELINE, 0, 4, Platform::AArch64},
      {"cuda-sim", OPKILN_CUDA, 0, 0},
  };
  for (int32_t Capability : {75, 80, 86, 87, 89, 90, 100, 103, 120, 121})
    Known.push_back({"cuda:sm_" + itostr(Capability), OPKILN_CUDA, Capability});

  for (const Target &Candidate : Known)
    if (Candidate.Name == Name)
      return Candidate;
  auto Names = map_range(Known, [](const Target &T) { return T.Name; });
  return createStringError("unknown target '" + Name + "'; the targets are " +
                           join(Names, ", "));
}

} // namespace opkiln
