// What each op of a map depends on, by data or by control. This defines what a
// map with no elements does, for the interpreter and the back ends alike.
#ifndef OPKILN_DIALECT_IR_MAPSOURCES_H
#define OPKILN_DIALECT_IR_MAPSOURCES_H

#include "dialect/IR/Ops.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace opkiln {

class MapSources {
public:
  /// Bit d stands for the map's index d.
  using Set = uint64_t;

  explicit MapSources(MapOp Map);

  Set indicesOf(mlir::Operation *Op) const { return OfOp.lookup(Op) & ~Loaded; }

  /// Whether an empty map runs an op if none of its own indices has an extent
  /// of 0. It stores nothing, and checks only loaded values.
  bool runsWhenEmpty(mlir::Operation *Op) const;

  /// The ops that an empty map with these extents leaves out.
  llvm::DenseSet<mlir::Operation *>
  findSkipped(llvm::ArrayRef<int64_t> Extents) const;

private:
  /// The bit for any loaded value.
  static constexpr Set Loaded = Set{1} << 63;

  Set join(mlir::ValueRange Range) const;
  Set readBy(mlir::Operation *Op) const;
  void visitBranches(mlir::scf::IfOp If, Set Control);
  void visit(mlir::Block &Body, Set Control);

  llvm::DenseMap<mlir::Value, Set> OfValue;
  llvm::DenseMap<mlir::Operation *, Set> OfOp;
  Set AllIndices = 0;
};

} // namespace opkiln

#endif // OPKILN_DIALECT_IR_MAPSOURCES_H
