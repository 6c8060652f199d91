// Loads and stores of a vector of lanes: all at once where the layout allows,
// and otherwise one by one.
#ifndef OPKILN_DIALECT_TRANSFORMS_LANEACCESSES_H
#define OPKILN_DIALECT_TRANSFORMS_LANEACCESSES_H

#include "dialect/Transforms/View.h"

namespace opkiln {

/// On a store: whole vectors should bypass the caches. Their addresses are then
/// multiples of StreamAlignment, or of their size if that is less.
constexpr llvm::StringLiteral StreamsAttr = "streams";
constexpr unsigned StreamAlignment = 16;
/// An output this large would flush a usual last-level cache, after reading
/// each of its lines for nothing.
constexpr int64_t FewestStreamedBytes = int64_t{32} << 20;

mlir::Value emitLoadLanes(Emitter &E, View &Tensor, LoadLanesOp Op);
void emitStoreLanes(Emitter &E, View &Tensor, StoreLanesOp Op);

} // namespace opkiln

#endif // OPKILN_DIALECT_TRANSFORMS_LANEACCESSES_H
