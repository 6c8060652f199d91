// The passes that take operators to LLVM's dialect, for each target.
#ifndef OPKILN_COMPILER_TARGET_PIPELINES_H
#define OPKILN_COMPILER_TARGET_PIPELINES_H

#include "compiler/Target/Target.h"
#include "mlir/Pass/PassManager.h"

namespace opkiln {

/// From operators to plans and functions, with a gpu.module for a GPU.
void buildKernelPipeline(mlir::OpPassManager &Passes, const Target &Machine);

/// From there to LLVM's dialect. `SimImage` names the image of cuda-sim.
void buildLLVMPipeline(mlir::OpPassManager &Passes, const Target &Machine,
                       llvm::StringRef SimImage);

/// Registers every pass, and the two pipelines above as `--lower-to-kernels`
/// and `--lower-to-llvm`, each with a `target` option.
void registerPassesAndPipelines();

} // namespace opkiln

#endif // OPKILN_COMPILER_TARGET_PIPELINES_H
