#include "compiler/Interpreter/EmptyMaps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace opkiln::interpreter {
namespace {

/// The ops that use any of the values, directly or through other ops.
DenseSet<Operation *> findDependents(SmallVector<Value> Pending) {
  DenseSet<Operation *> Found;
  DenseSet<Value> Seen;
  auto Add = [&](Operation *Op) {
    Op->walk([&](Operation *Inner) { Found.insert(Inner); });
    llvm::append_range(Pending, Op->getResults());
  };
  while (!Pending.empty()) {
    Value Source = Pending.pop_back_val();
    if (!Seen.insert(Source).second)
      continue;
    for (OpOperand &Use : Source.getUses()) {
      Operation *User = Use.getOwner();
      Operation *Parent = User->getParentOp();
      // A position only ranks a failure.
      if (auto Check = dyn_cast<CheckOp>(User);
          Check && &Use == &Check.getPositionMutable())
        continue;
      if (!User->hasTrait<OpTrait::IsTerminator>())
        Add(User);
      else if (isa<scf::IfOp>(Parent))
        Pending.push_back(Parent->getResult(Use.getOperandNumber()));
      else
        Add(Parent);
    }
  }
  return Found;
}

} // namespace

DenseSet<Operation *> findSkippedOps(MapOp Map, ArrayRef<int64_t> Extents) {
  SmallVector<Value> Absent = {Map.getFlatIndex()};
  for (auto [Index, Extent] : llvm::zip_equal(Map.getIndices(), Extents))
    if (Extent == 0)
      Absent.push_back(Index);
  SmallVector<Value> Loaded;
  Map.walk([&](LoadOp Load) { Loaded.push_back(Load); });

  DenseSet<Operation *> Skipped = findDependents(Absent);
  DenseSet<Operation *> OnLoaded = findDependents(Loaded);
  Map.walk([&](Operation *Op) {
    if (isa<StoreOp>(Op) || (isa<CheckOp>(Op) && !OnLoaded.contains(Op)))
      Skipped.insert(Op);
  });
  return Skipped;
}

} // namespace opkiln::interpreter
