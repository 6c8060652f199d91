// Visits the loads and stores below an op.
#ifndef OPKILN_DIALECT_TRANSFORMS_ACCESSES_H
#define OPKILN_DIALECT_TRANSFORMS_ACCESSES_H

#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/View.h"

namespace opkiln {

/// `Visit` takes a `LoadOp` or a `StoreOp`, and may replace it.
template <typename Visitor>
void forEachAccess(mlir::Operation *Root, Visitor Visit) {
  llvm::for_each(collect<LoadOp>(Root), Visit);
  llvm::for_each(collect<StoreOp>(Root), Visit);
}

/// For code that runs only if `opkiln.is_dense` holds for all its tensors.
inline void markKnownDense(mlir::Operation *Root) {
  forEachAccess(Root, [&](mlir::Operation *Access) {
    Access->setAttr(KnownDenseAttr, mlir::UnitAttr::get(Root->getContext()));
  });
}

} // namespace opkiln

#endif // OPKILN_DIALECT_TRANSFORMS_ACCESSES_H
