// Turns the variants of one operator into code for one target.
#ifndef OPKILN_COMPILER_TARGET_COMPILE_H
#define OPKILN_COMPILER_TARGET_COMPILE_H

#include "compiler/Target/Target.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/IR/Module.h"

#include <vector>

namespace opkiln {

/// As opkiln_step. On the CPU, `Kernel` is a symbol of the object.
struct LaunchStep {
  std::string Kernel;
  int32_t TilesSlot = 0;
  int32_t Threads = 0;
  int32_t LoopSteps = 0;
  int32_t LoopSlot = 0;
};

/// As opkiln_plan. `Prepare` is a symbol of the object.
struct LaunchPlan {
  std::string Prepare;
  int32_t PoolSlot = 0;
  int32_t NumSlots = 0;
  bool KernelsCanFail = false;
  std::vector<LaunchStep> Steps;
};

struct TargetCode {
  /// Position-independent ELF objects whose symbols are hidden. They are weak,
  /// since two libraries in one program may hold the same objects.
  std::vector<std::string> Objects;
  /// One for each variant.
  std::vector<LaunchPlan> Plans;
  /// GPU only: the symbol of the PTX or of the opkiln_sim_image.
  std::string Image;
  /// That of the cubin, where ptxas is found.
  std::string Cubin;
  /// CUDA only: text that is in no object yet.
  std::string PTX;
};

/// Registers all that `loadSpecs` and the pipelines need.
void registerDialects(mlir::DialectRegistry &Registry);

/// Leaves `Variants` unchanged, and may run on several threads at once. Every
/// symbol starts with `Prefix`, which must be a C identifier.
llvm::Expected<TargetCode>
compile(mlir::ModuleOp Variants, const Target &Machine, llvm::StringRef Prefix);

enum class Listing : uint8_t {
  /// The kernels after vectorisation, or as a `gpu.module`.
  MLIR,
  /// Their optimised LLVM IR.
  LLVM,
  /// Their assembly, which for CUDA is PTX.
  Assembly,
};

llvm::Expected<std::string> list(mlir::ModuleOp Variants, const Target &Machine,
                                 Listing Kind);

/// Optimises and assembles host code that runs on all of a platform.
llvm::Expected<std::string> compileHostModule(llvm::Module &Module,
                                              Platform Host);

} // namespace opkiln

#endif // OPKILN_COMPILER_TARGET_COMPILE_H
