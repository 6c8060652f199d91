// The GPU back end: from operators to host functions and a gpu.module.
#ifndef OPKILN_COMPILER_GPU_PASSES_H
#define OPKILN_COMPILER_GPU_PASSES_H

#include "dialect/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace opkiln {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/GPU/Passes.h.inc"

/// Leaves plans, their host functions, and the one gpu.module that both CUDA
/// and the simulator take.
void buildGPUPipeline(mlir::OpPassManager &Passes);

/// On a kernel: the slots of the frame that a launch copies.
constexpr llvm::StringLiteral FrameSlotsAttr = "opkiln.frame_slots";

/// The bytes of a shared array.
int64_t getSharedBytes(mlir::Type Array);

} // namespace opkiln

#endif // OPKILN_COMPILER_GPU_PASSES_H
