#include "compiler/CPU/Fission.h"
#include "compiler/CPU/Passes.h"
#include "dialect/Transforms/Uniformity.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_STAGEGATHERS
#include "compiler/CPU/Passes.h.inc"

namespace {

/// The first load of a tensor at indices that the hardware cannot foresee.
LoadOp findGather(ParallelOp Loop) {
  llvm::SmallPtrSet<Operation *, 32> FromMemory;
  auto IsFromMemory = [&](Value V) {
    return FromMemory.contains(V.getDefiningOp());
  };
  Uniformity Spreads(Loop);
  for (Operation &Op : *Loop.getBody()) {
    auto Load = dyn_cast<LoadOp>(Op);
    if (Load && !Load.getTensor().getDefiningOp<ScratchOp>() &&
        llvm::any_of(Load.getIndices(), [&](Value Index) {
          return IsFromMemory(Index) && Spreads.of(Index) == Spread::Varying;
        }))
      return Load;
    if (!collect<LoadOp>(&Op).empty() ||
        llvm::any_of(getInputs(&Op), IsFromMemory))
      FromMemory.insert(&Op);
  }
  return nullptr;
}

/// A gather, and the later loads of other tensors at the same indices.
SmallVector<LoadOp> findCompanions(ParallelOp Loop, LoadOp First) {
  SmallVector<LoadOp> Found = {First};
  for (LoadOp Load : Loop.getBody()->getOps<LoadOp>())
    if (First->isBeforeInBlock(Load) && Load.getGuard() == First.getGuard() &&
        llvm::equal(Load.getIndices(), First.getIndices()) &&
        !isWrittenIn(Loop, Load.getTensor()))
      Found.push_back(Load);
  return Found;
}

/// Returns the loop that the code after the gather has moved to.
ParallelOp stage(ParallelOp Loop, LoadOp First) {
  Emitter E(First);
  Value Guard = First.getGuard();
  Value LaneGuard = Guard && !isDefinedOutside(Loop, Guard) ? Guard : Value();
  Values Indices = First.getIndices();
  for (Value &Index : Indices) {
    if (isDefinedOutside(Loop, Index))
      continue;
    // An index that is read is not negative, so either extension is alike.
    if (isa_and_present<arith::ExtUIOp, arith::ExtSIOp>(
            Index.getDefiningOp()) &&
        Index.getDefiningOp()->getOperand(0).getType().isInteger(32))
      Index = Index.getDefiningOp()->getOperand(0);
    // If any iteration may read, then the others may read at index 0.
    Column Stored(Loop, Index.getType());
    Stored.write(E, LaneGuard ? E.select(Guard, Index, 0) : Index,
                 {Loop.getIndex()});
    Index = Stored.getArray();
  }
  Emitter After(Loop);
  After.setInsertionPointAfter(Loop);
  Value Count = Loop.getCount();
  if (LaneGuard) {
    Value Readers = addQueue(Loop);
    EnqueueOp::create(E, Readers, Guard);
    Guard = After.ne(After.load(Readers, After.i64(0)), 0);
  }
  if (Guard)
    Count = After.select(Guard, Count, 0);

  Operation *LastBefore = First->getPrevNode();
  Operation *LastGather = nullptr;
  for (LoadOp Load : findCompanions(Loop, First)) {
    Column Elements(Loop, Load.getType());
    LastGather = GatherOp::create(After, Load.getTensor(), Indices, Count,
                                  Elements.getArray());
    E.setInsertionPoint(Load);
    replaceOp(Load, Elements.read(E, {Loop.getIndex()}));
  }
  ParallelOp Rest = splitBefore(LastBefore->getNextNode());
  Rest->moveAfter(LastGather);
  return Rest;
}

struct StageGathers : impl::StageGathersBase<StageGathers> {
  void runOnOperation() override {
    for (ParallelOp Loop : collect<ParallelOp>(getOperation())) {
      if (!canSplit(Loop) || !findGather(Loop))
        continue;
      cutIntoChunks(Loop);
      while (LoadOp Gather = findGather(Loop))
        Loop = stage(Loop, Gather);
    }
  }
};

} // namespace
} // namespace opkiln
