// A plan is a flat list of launches. A branch around kernels becomes counts of
// 0 for those that it skips, and a `for` around them becomes a loop of the
// plan.
#include "compiler/Spec/Builder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace opkiln::spec {
namespace {

/// Runs an op that is not safe to run in any case only under a condition.
void putUnder(Value Condition, Operation *Op) {
  OpBuilder Before(Op);
  auto Skip = [&](OpBuilder &Inside, Location Place) {
    auto Zeros =
        llvm::map_to_vector(Op->getResultTypes(), [&](Type T) -> Value {
          return arith::ConstantOp::create(Inside, Place,
                                           Inside.getZeroAttr(T));
        });
    scf::YieldOp::create(Inside, Place, Zeros);
  };
  auto Run = [&](OpBuilder &Inside, Location Place) {
    scf::YieldOp::create(Inside, Place, Inside.clone(*Op)->getResults());
  };
  Op->replaceAllUsesWith(
      scf::IfOp::create(Before, Op->getLoc(), Condition, Run, Skip));
  Op->erase();
}

void zeroUnless(Value Condition, OpOperand &Count) {
  OpBuilder Before(Count.getOwner());
  Location Place = Count.getOwner()->getLoc();
  Value Zero = arith::ConstantIntOp::create(Before, Place, 0, 64);
  Count.set(
      arith::SelectOp::create(Before, Place, Condition, Count.get(), Zero));
}

void liftArm(scf::IfOp If, Block &Code, Value IsTaken) {
  for (Operation &Op : llvm::make_early_inc_range(Code.without_terminator())) {
    Op.moveBefore(If);
    if (isa<TemporaryOp>(Op))
      for (OpOperand &Extent : Op.getOpOperands())
        zeroUnless(IsTaken, Extent);
    else if (isa<KernelOp, LaunchLoopOp>(Op))
      zeroUnless(IsTaken, Op.getOpOperand(0));
    else if (Op.getNumRegions() || !isMemoryEffectFree(&Op))
      putUnder(IsTaken, &Op);
  }
}

void liftFromBranch(scf::IfOp If) {
  OpBuilder Before(If);
  Location Place = If.getLoc();
  Value Holds = If.getCondition();
  Value Fails = arith::XOrIOp::create(
      Before, Place, Holds, arith::ConstantIntOp::create(Before, Place, 1, 1));
  liftArm(If, *If.thenBlock(), Holds);
  if (If.elseBlock())
    liftArm(If, *If.elseBlock(), Fails);
  for (OpResult Joined : If.getResults())
    Joined.replaceAllUsesWith(arith::SelectOp::create(
        Before, Place, Holds,
        If.thenYield().getOperand(Joined.getResultNumber()),
        If.elseYield().getOperand(Joined.getResultNumber())));
  If.erase();
}

/// Returns the rule that the loop breaks, if any.
StringRef liftFromLoop(scf::ForOp For) {
  constexpr StringRef NoHostWork =
      "a loop around kernels can hold no temp, 'require' or other such loop, "
      "and can assign no 'var'";
  if (For.getNumResults() > 0)
    return NoHostWork;
  OpBuilder Before(For);
  Value Loop = LaunchLoopOp::create(Before, For.getLoc(), Before.getI64Type(),
                                    For.getUpperBound());
  Value Runs =
      arith::CmpIOp::create(Before, For.getLoc(), arith::CmpIPredicate::slt,
                            For.getLowerBound(), For.getUpperBound());
  auto Varies = [&](Value V) { return V.getParentBlock() == For.getBody(); };
  // What depends on the trip stays behind, and each kernel gets a copy.
  for (Operation &Op :
       llvm::make_early_inc_range(For.getBody()->without_terminator())) {
    auto Kernel = dyn_cast<KernelOp>(Op);
    if (!Kernel) {
      if (!isMemoryEffectFree(&Op))
        return NoHostWork;
      llvm::SetVector<Value> Inputs(Op.operand_begin(), Op.operand_end());
      getUsedValuesDefinedAbove(Op.getRegions(), Inputs);
      if (llvm::none_of(Inputs, Varies))
        Op.moveBefore(For);
      continue;
    }
    if (Varies(Kernel.getTiles()))
      return "the index of a loop around kernels cannot decide their counts, "
             "or whether they run";
    IRMapping Copies;
    Copies.map(For.getInductionVar(),
               Kernel.getBody()->addArgument(Loop.getType(), For.getLoc()));
    OpBuilder Top = OpBuilder::atBlockBegin(Kernel.getBody());
    for (Operation &Earlier :
         llvm::make_range(For.getBody()->begin(), Op.getIterator()))
      Top.clone(Earlier, Copies);
    for (auto [Outer, Inner] : Copies.getValueMap())
      replaceAllUsesInRegionWith(Outer, Inner, Kernel.getRegion());
    Kernel->moveBefore(For);
    Kernel.getLoopMutable().assign(Loop);
    zeroUnless(Runs, Kernel.getTilesMutable());
  }
  For.erase();
  return "";
}

} // namespace

void Builder::liftStages() {
  if (Diag.failed())
    return;
  llvm::SmallPtrSet<Operation *, 8> Around;
  for (Operation *Stage : Stages)
    for (Operation *Op = Stage->getParentOp(); Op != Operator;
         Op = Op->getParentOp())
      Around.insert(Op);
  // Innermost first.
  SmallVector<Operation *> Ordered;
  Operator.walk([&](Operation *Op) {
    if (Around.contains(Op))
      Ordered.push_back(Op);
  });
  for (Operation *Op : Ordered) {
    StringRef Rule;
    Ops.Place = Ops.getPlace(Op->getLoc());
    if (auto If = dyn_cast<scf::IfOp>(Op))
      liftFromBranch(If);
    else if (auto For = dyn_cast<scf::ForOp>(Op))
      Rule = liftFromLoop(For);
    else
      Rule =
          "a loop around kernels must be a 'for' with no 'break' or 'return'";
    if (!Rule.empty()) {
      fail(Rule);
      break;
    }
  }
  Ops.Place = Code.Place;
}

} // namespace opkiln::spec
