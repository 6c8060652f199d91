#include "dialect/IR/MapSources.h"

#include "dialect/IR/Marks.h"

using namespace mlir;

namespace opkiln {

MapSources::MapSources(MapOp Map) {
  for (auto [Dimension, Index] : llvm::enumerate(Map.getIndices())) {
    OfValue[Index] = Set{1} << Dimension;
    AllIndices |= OfValue[Index];
  }
  OfValue[Map.getFlatIndex()] = AllIndices;
  visit(*Map.getBody(), 0);
}

bool MapSources::runsWhenEmpty(Operation *Op) const {
  if (isa<StoreOp>(Op) || indicesOf(Op) == AllIndices)
    return false;
  auto Check = dyn_cast<CheckOp>(Op);
  // That an access is reached is no bad value, unless its index is one.
  if (Check && Check->hasAttr(LimitMark))
    return join(Check.getValues()) & Loaded;
  return !Check || (OfOp.lookup(Op) & Loaded);
}

DenseSet<Operation *> MapSources::findSkipped(ArrayRef<int64_t> Extents) const {
  Set Absent = 0;
  for (auto [Dimension, Extent] : llvm::enumerate(Extents))
    Absent |= Set{Extent == 0} << Dimension;
  DenseSet<Operation *> Skipped;
  for (Operation *Op : llvm::make_first_range(OfOp))
    if (!runsWhenEmpty(Op) || (indicesOf(Op) & Absent))
      Skipped.insert(Op);
  return Skipped;
}

MapSources::Set MapSources::join(ValueRange Range) const {
  Set Joined = 0;
  for (Value V : Range)
    Joined |= OfValue.lookup(V);
  return Joined;
}

MapSources::Set MapSources::readBy(Operation *Op) const {
  // A position only ranks a failure.
  if (auto Check = dyn_cast<CheckOp>(Op))
    return join(Check.getCondition()) | join(Check.getValues());
  return join(Op->getOperands()) | (isa<LoadOp>(Op) ? Loaded : 0);
}

void MapSources::visitBranches(scf::IfOp If, Set Control) {
  for (Region &Branch : If->getRegions()) {
    if (Branch.empty())
      continue;
    visit(Branch.front(), Control);
    for (auto [Result, Yielded] : llvm::zip_equal(
             If.getResults(), Branch.front().getTerminator()->getOperands()))
      OfValue[Result] |= Control | join(Yielded);
  }
}

void MapSources::visit(Block &Body, Set Control) {
  for (Operation &Op : Body) {
    if (auto If = dyn_cast<scf::IfOp>(Op)) {
      visitBranches(If, Control | readBy(If));
      continue;
    }
    if (Op.hasTrait<OpTrait::IsTerminator>())
      continue;
    // All that is in a loop may depend on all else in it.
    Set Found = Control;
    Op.walk([&](Operation *Inner) {
      Found |= readBy(Inner);
      bool Yields = Inner->hasTrait<OpTrait::IsTerminator>();
      for (Value Result : (Yields ? Inner->getParentOp() : Inner)->getResults())
        OfValue[Result] |= readBy(Inner) & Loaded;
    });
    Op.walk([&](Operation *Inner) { OfOp[Inner] = Found; });
    for (Value Result : Op.getResults())
      OfValue[Result] = Found;
  }
}

} // namespace opkiln
