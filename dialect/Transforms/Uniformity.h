// How values differ between the iterations of a parallel loop.
#ifndef OPKILN_DIALECT_TRANSFORMS_UNIFORMITY_H
#define OPKILN_DIALECT_TRANSFORMS_UNIFORMITY_H

#include "dialect/Transforms/Emitter.h"

namespace opkiln {

enum class Spread : uint8_t {
  /// Equal in all the lanes that reach it together.
  Uniform,
  /// An index that is one more in each lane than in the lane before.
  Consecutive,
  Varying,
};

class Uniformity {
public:
  explicit Uniformity(ParallelOp Loop);

  Spread of(mlir::Value V) const { return Spreads.lookup(V); }
  bool isUniform(mlir::Value V) const { return of(V) == Spread::Uniform; }
  bool areUniform(mlir::ValueRange Range) const;

  /// The one consecutive index among uniform ones, if they are so.
  std::optional<unsigned> findContiguous(mlir::ValueRange Indices) const;

private:
  void visit(mlir::Operation *Op);
  Spread transfer(mlir::Operation *Op) const;
  void raise(mlir::Value V, Spread To);
  void flow(mlir::ValueRange From, mlir::ValueRange To, bool Divergent);

  llvm::DenseMap<mlir::Value, Spread> Spreads;
  bool Changed = false;
};

/// Whether an access packs or unpacks lanes.
bool isQueuePlace(mlir::ValueRange Indices);

bool isDefinedOutside(mlir::Operation *Scope, mlir::Value V);

/// Whether a value is a sum of a loop's index and values from outside the loop.
bool stepsWith(ParallelOp Loop, mlir::Value Sum);

/// Such a sum's value in the first iteration, for use before the loop.
mlir::Value emitFirstStep(Emitter &E, ParallelOp Loop, mlir::Value Sum);

/// Whether an index is known to be a multiple of a power of two, in the first
/// iteration of any parallel loop.
bool startsAtMultiple(mlir::Value Index, int64_t Power);

/// The values from outside an op that it, or anything inside it, uses.
llvm::SetVector<mlir::Value> getInputs(mlir::Operation *Op);

/// Whether an op in a kernel does no more than compute, check, and read tensors
/// that the kernel never writes. It may then run earlier.
bool onlyObserves(mlir::Operation *Op, KernelOp Kernel);

/// Whether anything in `Scope` may write to a tensor.
bool isWrittenIn(mlir::Operation *Scope, mlir::Value Tensor);

/// A rough count of the instructions that one run of a block takes.
int64_t estimateCost(mlir::Block &Body);

/// The same with its rare branches, which a copy of the block would repeat.
int64_t estimateSize(mlir::Block &Body);

/// Whether a branch is too long to run for idle lanes.
bool isCostly(mlir::Region &Branch);

/// Whether a branch is taken only under `opkiln.rarely`, or when two words that
/// vary happen to be equal.
bool isRare(mlir::Region &Branch);

} // namespace opkiln

#endif // OPKILN_DIALECT_TRANSFORMS_UNIFORMITY_H
