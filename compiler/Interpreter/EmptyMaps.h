// A map with no elements still reports bad values in the tensors that it reads.
#ifndef OPKILN_COMPILER_INTERPRETER_EMPTYMAPS_H
#define OPKILN_COMPILER_INTERPRETER_EMPTYMAPS_H

#include "dialect/IR/Ops.h"

namespace opkiln::interpreter {

/// The ops that an empty map leaves out as it visits its other dimensions: its
/// stores, all that needs an index into an extent of 0, and each check that
/// needs no loaded value.
llvm::DenseSet<mlir::Operation *>
findSkippedOps(MapOp Map, llvm::ArrayRef<int64_t> Extents);

} // namespace opkiln::interpreter

#endif // OPKILN_COMPILER_INTERPRETER_EMPTYMAPS_H
