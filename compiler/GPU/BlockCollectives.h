// The collectives of a tile, as code that all the threads of a block run.
#ifndef OPKILN_COMPILER_GPU_BLOCKCOLLECTIVES_H
#define OPKILN_COMPILER_GPU_BLOCKCOLLECTIVES_H

#include "dialect/Transforms/Emitter.h"

namespace opkiln {

/// Each expansion needs a barrier since the last write to its arrays, ends in
/// one, and returns the op's results.
class BlockCollectives {
public:
  BlockCollectives(Emitter &E, KernelOp Kernel, mlir::Value Thread)
      : E(E), Kernel(Kernel), Thread(Thread) {}

  Values expand(ReduceOp Reduce);
  Values expand(ScanOp Scan);
  Values expand(RankOp Rank);

private:
  using Value = mlir::Value;

  /// A 32-bit or 64-bit number as words, and back.
  Values split(Value Number);
  Value join(mlir::ValueRange Words, mlir::Type Type);
  Value shuffle(Value Number, Value FromLane);
  Value scanWarp(Value Number);
  /// Three shared words a thread, which the collectives take in turn.
  Value getExchange();

  Emitter &E;
  KernelOp Kernel;
  Value Thread;
  Value Exchange;
};

} // namespace opkiln

#endif // OPKILN_COMPILER_GPU_BLOCKCOLLECTIVES_H
