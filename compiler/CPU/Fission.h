// Moves code from a parallel loop to later loops, and passes values on to it.
#ifndef OPKILN_COMPILER_CPU_FISSION_H
#define OPKILN_COMPILER_CPU_FISSION_H

#include "dialect/Transforms/Emitter.h"
#include "mlir/IR/IRMapping.h"

namespace opkiln {

bool canSplit(ParallelOp Loop);

/// Makes a loop run as many iterations at a time as a column holds, and fetch
/// the inputs of the next such chunk ahead.
void cutIntoChunks(ParallelOp Loop);

/// Adds the length of an empty queue before a loop, for `opkiln.enqueue`.
mlir::Value addQueue(ParallelOp Loop);

/// Where each iteration of a loop has its element of some arrays: at its index,
/// or else in a queue that it joins under a guard.
struct Place {
  mlir::Value Index, Guard;
};

/// An array with an element for each iteration of a chunk.
class Column {
public:
  /// Declares it before `Loop`.
  Column(ParallelOp Loop, mlir::Type Element);

  void write(Emitter &E, mlir::Value Given, Place At) const;
  mlir::Value read(Emitter &E, Place At) const;
  mlir::Value getArray() const { return Array; }

private:
  mlir::Type Element;
  mlir::Value Array;
};

/// Brings values from the body of one loop to that of a later one. What is
/// cheap is computed again, and the rest goes through columns.
class Carrier {
public:
  /// Writes at `From`, before the op `Cut`, and reads at the start of `Target`.
  Carrier(mlir::Operation *Cut, Place From, ParallelOp Target);

  /// Makes the target's body use nothing of the source's.
  void serveTarget();

private:
  mlir::Value bring(mlir::Value Wanted);
  bool isAtHand(mlir::Value Wanted);
  bool isCheapToRepeat(mlir::Value Wanted, int &Budget);
  bool operandServes(mlir::Operation *Op);
  mlir::Value passThroughColumn(mlir::Value Wanted);

  ParallelOp Source, Target;
  Place From;
  Emitter Writer, Reader;
  mlir::IRMapping Brought;
};

/// Moves `First` and the ops after it to a loop of their own, after theirs.
ParallelOp splitBefore(mlir::Operation *First);

} // namespace opkiln

#endif // OPKILN_COMPILER_CPU_FISSION_H
