#include "dialect/Transforms/Emitter.h"
#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/Uniformity.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_HOISTUNIFORM
#include "dialect/Transforms/Passes.h.inc"

namespace {

bool isInvariantIn(Operation *Scope, Operation *Op) {
  llvm::SetVector<Value> Inputs(Op->operand_begin(), Op->operand_end());
  getUsedValuesDefinedAbove(Op->getRegions(), Inputs);
  return llvm::all_of(Inputs,
                      [&](Value V) { return isDefinedOutside(Scope, V); });
}

/// Unlike upstream's LICM this also takes ops out of branches, which is safe
/// because scalar code is total.
void hoistPure(Operation *Op, KernelOp Kernel, bool ToHost) {
  bool NeedsDevice = !collect<RngStateOp>(Op).empty();
  Operation *Outermost = nullptr;
  for (Operation *Scope = Op->getParentOp();
       Kernel->isAncestor(Scope) && isInvariantIn(Scope, Op);
       Scope = Scope->getParentOp())
    if (isa<ParallelOp, LoopLikeOpInterface>(Scope) ||
        (Scope == Kernel && ToHost && !NeedsDevice))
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
  auto Visit = [&](Operation *Inner) {
    auto Load = dyn_cast<LoadOp>(Inner);
    bool IsHarmless =
        Load ? !isWrittenIn(Kernel, Load.getTensor())
             : isa<CheckOp, PrefetchOp, scf::IfOp, scf::WhileOp, scf::ForOp>(
                   Inner) ||
                   isMemoryEffectFree(Inner);
    bool Repeats =
        IsHarmless && llvm::all_of(Inner->getOpOperands(), [&](OpOperand &Use) {
          return IsSteady(Inner, Use);
        });
    return Repeats ? WalkResult::advance() : WalkResult::interrupt();
  };
  return !Op->walk(Visit).wasInterrupted();
}

/// Loads and checks leave a parallel loop only under a test that it runs.
void hoistEffects(Operation *Op, KernelOp Kernel) {
  auto Loop = dyn_cast<ParallelOp>(Op->getParentOp());
  if (!Loop || !isRepeated(Op, Loop, Kernel))
    return;
  Emitter E(Loop);
  Op->walk([&](CheckOp Check) {
    if (isDefinedOutside(Op, Check.getPosition()))
      Check.getPositionMutable().assign(
          emitFirstStep(E, Loop, Check.getPosition()));
  });
  auto RunOnce = [&]() -> Values { return E.clone(*Op)->getResults(); };
  auto Skip = [&] { return E.zeros(Op->getResultTypes()); };
  replaceOp(Op, E.ifElse(E.gt(Loop.getCount(), 0), RunOnce, Skip));
}

void hoistFrom(Block &Body, KernelOp Kernel, bool ToHost) {
  for (Operation &Op : llvm::make_early_inc_range(Body)) {
    if (Op.hasTrait<OpTrait::IsTerminator>() || isa<DrawOp>(Op))
      continue;
    for (Region &Nested : Op.getRegions())
      for (Block &NestedBody : Nested)
        hoistFrom(NestedBody, Kernel, ToHost);
    if (isMemoryEffectFree(&Op))
      hoistPure(&Op, Kernel, ToHost);
    else
      hoistEffects(&Op, Kernel);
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
