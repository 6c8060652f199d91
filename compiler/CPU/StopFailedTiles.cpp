#include "compiler/CPU/Passes.h"
#include "dialect/Transforms/Emitter.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_STOPFAILEDTILES
#include "compiler/CPU/Passes.h.inc"

namespace {

void replaceUsesAfter(CheckOp Check, Value Old, Value New) {
  Old.replaceUsesWithIf(New, [&](OpOperand &Use) {
    Operation *User = Check->getBlock()->findAncestorOpInBlock(*Use.getOwner());
    return User && Check->isBeforeInBlock(User);
  });
}

/// A check after others tests `Holds || !Alive`. Once that is true,
/// `Alive && Holds` is `Alive`.
void assumeStillAlive(CheckOp Check) {
  auto Either = Check.getCondition().getDefiningOp<arith::OrIOp>();
  auto Not = Either ? Either.getRhs().getDefiningOp<arith::XOrIOp>() : nullptr;
  if (!Not || !matchPattern(Not.getRhs(), m_One()))
    return;
  Value Alive = Not.getLhs();
  for (Operation *User : llvm::to_vector(Either.getLhs().getUsers()))
    if (auto Both = dyn_cast<arith::AndIOp>(User);
        Both && Both.getLhs() == Alive && Both.getRhs() == Either.getLhs())
      replaceUsesAfter(Check, Both, Alive);
}

void stopAfter(CheckOp Check) {
  Emitter E(Check);
  Value Holds = Check.getCondition();
  assumeStillAlive(Check);
  if (!matchPattern(Holds, m_Constant()))
    replaceUsesAfter(Check, Holds, E.boolean(true));
  E.ifThen(E.bitNot(Holds), [&] {
    Check.getConditionMutable().assign(E.boolean(false));
    Check->moveBefore(LLVM::Trap::create(E));
  });
}

struct StopFailedTiles : impl::StopFailedTilesBase<StopFailedTiles> {
  void runOnOperation() override {
    for (KernelOp Kernel : collect<KernelOp>(getOperation()))
      for (CheckOp Check : collect<CheckOp>(Kernel))
        if (!Check->getParentOfType<ParallelOp>())
          stopAfter(Check);
  }
};

} // namespace
} // namespace opkiln
