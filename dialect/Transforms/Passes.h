// The passes that every back end shares. Passes.td describes them.
#ifndef OPKILN_DIALECT_TRANSFORMS_PASSES_H
#define OPKILN_DIALECT_TRANSFORMS_PASSES_H

#include "dialect/IR/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace opkiln {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "dialect/Transforms/Passes.h.inc"

inline void addCleanup(mlir::OpPassManager &Passes) {
  Passes.addPass(mlir::createCanonicalizerPass());
  Passes.addPass(mlir::createCSEPass());
}

/// The passes on maps that come first for every target.
inline void addFusion(mlir::OpPassManager &Passes) {
  // Before any folding, which could change what a check depends on.
  Passes.addPass(createGuardEmptyMaps());
  addCleanup(Passes);
  Passes.addPass(createFuseMaps());
  addCleanup(Passes);
}

/// The threads of every GPU block.
constexpr int64_t BlockThreads = 256;

/// The address spaces of a GPU's global and shared memory.
constexpr unsigned GlobalSpace = 1;
constexpr unsigned SharedSpace = 3;

/// On a stage: why it is not one with the stage before; empty on the first.
constexpr llvm::StringLiteral ApartAttr = "opkiln.apart";

/// Marks an `scf.for` over at most BatchRows independent rows of a map.
constexpr llvm::StringLiteral RowBatchAttr = "opkiln.row_batch";
constexpr int64_t BatchRows = 256;

/// The most iterations whose lanes are compacted together. More would fill the
/// last vector of a queue better, but not stay in the first-level cache.
constexpr int64_t CompactedIterations = 512;

/// The function that `--lower-checks` adds.
constexpr llvm::StringLiteral RecorderName = "record_failure";

/// Marks the kernels that `--lower-checks` found a check in.
constexpr llvm::StringLiteral CanFailAttr = "can_fail";

/// The ops of one kind below `Root`, outermost first, to change at leisure.
template <typename OpT> llvm::SmallVector<OpT> collect(mlir::Operation *Root) {
  llvm::SmallVector<OpT> Found;
  Root->walk<mlir::WalkOrder::PreOrder>([&](OpT Op) { Found.push_back(Op); });
  return Found;
}

inline void replaceOp(mlir::Operation *Op, mlir::ValueRange Replacements) {
  Op->replaceAllUsesWith(Replacements);
  Op->erase();
}

} // namespace opkiln

#endif // OPKILN_DIALECT_TRANSFORMS_PASSES_H
