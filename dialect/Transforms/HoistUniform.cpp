#include "dialect/Transforms/Emitter.h"
#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/Uniformity.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_HOISTUNIFORM
#include "dialect/Transforms/Passes.h.inc"

namespace {

bool isInvariantIn(Operation *Scope, Operation *Op) {
  return llvm::all_of(getInputs(Op),
                      [&](Value V) { return isDefinedOutside(Scope, V); });
}

/// Unlike upstream's LICM this also takes ops out of branches, which is safe
/// because scalar code is total. Other loops are left to LLVM, which hoists
/// only behind their first test, so that a rare retry costs nothing.
void hoistPure(Operation *Op, KernelOp Kernel, bool ToHost) {
  bool NeedsDevice = !collect<RngStateOp>(Op).empty();
  Operation *Outermost = nullptr;
  for (Operation *Scope = Op->getParentOp();
       Kernel->isAncestor(Scope) && isInvariantIn(Scope, Op);
       Scope = Scope->getParentOp())
    if (isa<ParallelOp>(Scope) || (Scope == Kernel && ToHost && !NeedsDevice))
      Outermost = Scope;
  if (Outermost)
    Op->moveBefore(Outermost);
}

/// Whether running an op once stands for running it in every iteration. A check
/// may differ in its position, since the first iteration's is the lowest.
bool isRepeated(Operation *Op, ParallelOp Loop, KernelOp Kernel) {
  auto IsSteady = [&](Operation *Inner, OpOperand &Use) {
    auto Check = dyn_cast<CheckOp>(Inner);
    return isDefinedOutside(Loop, Use.get()) ||
           !isDefinedOutside(Op, Use.get()) ||
           (Check && &Use == &Check.getPositionMutable() &&
            stepsWith(Loop, Use.get()));
  };
  bool Repeats = isa<PrefetchOp>(Op) || onlyObserves(Op, Kernel);
  Op->walk([&](Operation *Inner) {
    for (OpOperand &Use : Inner->getOpOperands())
      Repeats &= IsSteady(Inner, Use);
  });
  return Repeats;
}

/// Loads and checks leave a parallel loop only under a test that it runs.
/// Returns the op in its new place.
Operation *hoistEffects(Operation *Op, KernelOp Kernel) {
  auto Loop = dyn_cast<ParallelOp>(Op->getParentOp());
  if (!Loop || !isRepeated(Op, Loop, Kernel))
    return Op;
  Emitter E(Loop);
  Op->walk([&](CheckOp Check) {
    if (isDefinedOutside(Op, Check.getPosition()))
      Check.getPositionMutable().assign(
          emitFirstStep(E, Loop, Check.getPosition()));
  });
  Operation *Moved = nullptr;
  auto RunOnce = [&]() -> Values {
    Moved = E.clone(*Op);
    return Moved->getResults();
  };
  auto Skip = [&] { return E.zeros(Op->getResultTypes()); };
  replaceOp(Op, E.ifElse(E.gt(Loop.getCount(), 0), RunOnce, Skip));
  return Moved;
}

/// A branch moves whole before its contents may, so that what it guards stays
/// guarded.
void hoistFrom(Block &Body, KernelOp Kernel, bool ToHost) {
  for (Operation &Next : llvm::make_early_inc_range(Body)) {
    if (Next.hasTrait<OpTrait::IsTerminator>() || isa<DrawOp>(Next))
      continue;
    Operation *Op = &Next;
    if (isMemoryEffectFree(Op))
      hoistPure(Op, Kernel, ToHost);
    else
      Op = hoistEffects(Op, Kernel);
    for (Region &Nested : Op->getRegions())
      for (Block &NestedBody : Nested)
        hoistFrom(NestedBody, Kernel, ToHost);
  }
}

struct HoistUniform : impl::HoistUniformBase<HoistUniform> {
  using Base::Base;

  void runOnOperation() override {
    for (KernelOp Kernel : collect<KernelOp>(getOperation()))
      hoistFrom(*Kernel.getBody(), Kernel, GPU);
  }
};

} // namespace
} // namespace opkiln
