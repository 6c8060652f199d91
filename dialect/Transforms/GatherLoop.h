// The scalar loops of `opkiln.gather`.
#ifndef OPKILN_DIALECT_TRANSFORMS_GATHERLOOP_H
#define OPKILN_DIALECT_TRANSFORMS_GATHERLOOP_H

#include "dialect/Transforms/View.h"

namespace opkiln {

/// Neighbouring gathers at the same indices, which run in one loop.
using GatherGroup = llvm::SmallVector<GatherOp, 2>;

llvm::SmallVector<GatherGroup> groupGathers(mlir::Operation *Root);

void emitGathers(Emitter &E, const GatherGroup &Group,
                 llvm::function_ref<View(mlir::Value)> GetView);

} // namespace opkiln

#endif // OPKILN_DIALECT_TRANSFORMS_GATHERLOOP_H
