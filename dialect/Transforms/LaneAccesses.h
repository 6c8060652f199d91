// Loads and stores of a vector of lanes: all at once where the layout allows,
// and otherwise one by one.
#ifndef OPKILN_DIALECT_TRANSFORMS_LANEACCESSES_H
#define OPKILN_DIALECT_TRANSFORMS_LANEACCESSES_H

#include "dialect/Transforms/View.h"

namespace opkiln {

mlir::Value emitLoadLanes(Emitter &E, View &Tensor, LoadLanesOp Op);
void emitStoreLanes(Emitter &E, View &Tensor, StoreLanesOp Op);

} // namespace opkiln

#endif // OPKILN_DIALECT_TRANSFORMS_LANEACCESSES_H
