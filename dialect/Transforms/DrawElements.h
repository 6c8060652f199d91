// Which element the draws of a vectorised loop are keyed by.
#ifndef OPKILN_DIALECT_TRANSFORMS_DRAWELEMENTS_H
#define OPKILN_DIALECT_TRANSFORMS_DRAWELEMENTS_H

#include "dialect/Transforms/Emitter.h"

namespace opkiln {

/// All the draws of a loop belong to one map, and so have one element: the flat
/// index of the iteration, or its position under a shard.
class DrawElements {
public:
  /// Emits, before the loop, the flat index of its first iteration. Fails if it
  /// has no draw, or if its iterations are not neighbours in that index.
  static std::optional<DrawElements> find(Emitter &E, ParallelOp Loop);

  /// The element of an iteration.
  mlir::Value at(Emitter &E, mlir::Value Iteration) const;

  /// How many iterations, from this one on, have neighbouring elements.
  mlir::Value countNeighbours(Emitter &E, mlir::Value Iteration) const;

  /// Whether the first `Count` elements are one aligned run of that length.
  mlir::Value areAligned(Emitter &E, int64_t Count) const;

private:
  DrawElements(mlir::Value FirstFlat, bool Sharded)
      : FirstFlat(FirstFlat), Sharded(Sharded) {}

  mlir::Value FirstFlat;
  bool Sharded;
};

} // namespace opkiln

#endif // OPKILN_DIALECT_TRANSFORMS_DRAWELEMENTS_H
