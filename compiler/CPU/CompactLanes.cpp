#include "compiler/CPU/Fission.h"
#include "compiler/CPU/Passes.h"
#include "dialect/Transforms/Uniformity.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_COMPACTLANES
#include "compiler/CPU/Passes.h.inc"

namespace {

scf::IfOp findCut(Block &Body, ParallelOp Loop);

/// Whether a branch should have a loop of its own. One that all iterations take
/// or none needs it only so that a branch inside it can have one.
bool deservesLoop(Region &Branch, ParallelOp Loop) {
  if (Branch.empty())
    return false;
  auto If = cast<scf::IfOp>(Branch.getParentOp());
  if (isDefinedOutside(Loop, If.getCondition()))
    return findCut(Branch.front(), Loop) != nullptr;
  return isCostly(Branch) && !isRare(Branch);
}

scf::IfOp findCut(Block &Body, ParallelOp Loop) {
  for (scf::IfOp If : Body.getOps<scf::IfOp>())
    if (llvm::any_of(If->getRegions(), [&](Region &Branch) {
          return deservesLoop(Branch, Loop);
        }))
      return If;
  return nullptr;
}

/// A branch that has moved to its own loop.
class MovedBranch {
public:
  /// Adds that loop after `Loop`, and leaves the branch empty.
  MovedBranch(ParallelOp Loop, scf::IfOp If, Region &Branch)
      : If(If), Yield(Branch.front().getTerminator()) {
    bool IsQueued = !isDefinedOutside(Loop, If.getCondition());
    Emitter E(If);
    Place From = {Loop.getIndex()};
    Value Length;
    if (IsQueued) {
      Length = addQueue(Loop);
      From = join(E, Length);
    }
    E.setInsertionPointAfter(Loop);
    Value Count = IsQueued ? E.load(Length, E.i64(0))
                           : E.select(emitIsTaken(E), Loop.getCount(), 0);
    Own = E.parallel(Count, *Loop.getLanes(), [&](Value Index) {
      Block &Body = *E.getInsertionBlock();
      Body.getOperations().splice(Body.end(), Branch.front().getOperations(),
                                  Branch.front().begin(), Yield->getIterator());
      E.setInsertionPointToEnd(&Body);
      for (Value Result : Yield->getOperands())
        Results.emplace_back(Loop, Result.getType()).write(E, Result, {Index});
    });
    Carrier(If, From, Own).serveTarget();
  }

  /// Gives the branch its results, read before `If`. Returns the first op
  /// added.
  Operation *takeResultsBack() {
    auto Loop = cast<ParallelOp>(If->getParentOp());
    Emitter E(If);
    Operation *First = E.boolean(true).getDefiningOp();
    Place At = {Loop.getIndex()};
    if (!isDefinedOutside(Loop, If.getCondition()))
      At = join(E, addQueue(Loop));
    Yield->setOperands(llvm::map_to_vector(
        Results, [&](const Column &Result) { return Result.read(E, At); }));
    return First;
  }

  ParallelOp getLoop() const { return Own; }

private:
  Value emitIsTaken(Emitter &E) {
    bool IsThen = Yield->getBlock() == If.thenBlock();
    return IsThen ? If.getCondition() : E.bitNot(If.getCondition());
  }

  Place join(Emitter &E, Value Length) {
    Value Taken = emitIsTaken(E);
    return {EnqueueOp::create(E, Length, Taken), Taken};
  }

  scf::IfOp If;
  Operation *Yield;
  ParallelOp Own;
  SmallVector<Column> Results;
};

void compact(ParallelOp Loop) {
  scf::IfOp If = findCut(*Loop.getBody(), Loop);
  if (!If)
    return;
  SmallVector<MovedBranch, 2> Moved;
  for (Region &Branch : If->getRegions())
    if (deservesLoop(Branch, Loop))
      Moved.emplace_back(Loop, If, Branch);
  SmallVector<Operation *> Starts = llvm::map_to_vector(
      Moved, [](MovedBranch &Branch) { return Branch.takeResultsBack(); });

  ParallelOp Rest = splitBefore(Starts.front());
  // The first branch's loop was added first, and so stands last.
  Rest->moveAfter(Moved.front().getLoop());
  for (const MovedBranch &Branch : Moved)
    compact(Branch.getLoop());
  compact(Rest);
}

struct CompactLanes : impl::CompactLanesBase<CompactLanes> {
  void runOnOperation() override {
    for (ParallelOp Loop : collect<ParallelOp>(getOperation())) {
      if (!canSplit(Loop) || !findCut(*Loop.getBody(), Loop))
        continue;
      cutIntoChunks(Loop);
      compact(Loop);
    }
  }
};

} // namespace
} // namespace opkiln
