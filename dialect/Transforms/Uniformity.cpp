#include "dialect/Transforms/Uniformity.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace opkiln {
namespace {

int64_t getOwnCost(Operation &Op) {
  if (isa<DrawOp, PhiloxOp>(Op))
    return 80;
  // No vector unit divides integers.
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(Op))
    return 20;
  return Op.hasTrait<OpTrait::ConstantLike>() ? 0 : 1;
}

int64_t addCosts(Block &Body, bool WithRare) {
  int64_t Cost = 0;
  for (Operation &Op : Body) {
    int64_t Inner = getOwnCost(Op);
    for (Region &Nested : Op.getRegions())
      if (!Nested.empty() && (WithRare || !isRare(Nested)))
        Inner += addCosts(Nested.front(), WithRare);
    auto Draw = dyn_cast<DrawOp>(Op);
    Cost += Draw ? Inner / Draw.getValuesPerBlock() : Inner;
  }
  return Cost;
}

bool isCoincidence(Value Condition, bool Holds) {
  Operation *Op = Condition.getDefiningOp();
  if (isa_and_present<RarelyOp>(Op))
    return Holds;
  if (auto Compare = dyn_cast_if_present<arith::CmpIOp>(Op))
    return Compare.getPredicate() ==
               (Holds ? arith::CmpIPredicate::eq : arith::CmpIPredicate::ne) &&
           Compare.getLhs().getType().isInteger(32) &&
           !matchPattern(Compare.getRhs(), m_Constant());
  if (isa_and_present<arith::XOrIOp>(Op) &&
      matchPattern(Op->getOperand(1), m_One()))
    return isCoincidence(Op->getOperand(0), !Holds);
  return Holds && isa_and_present<arith::AndIOp>(Op) &&
         llvm::any_of(Op->getOperands(),
                      [](Value Part) { return isCoincidence(Part, true); });
}

} // namespace

Uniformity::Uniformity(ParallelOp Loop) {
  raise(Loop.getIndex(), Spread::Consecutive);
  while (std::exchange(Changed, false))
    Loop.getBody()->walk([&](Operation *Op) { visit(Op); });
}

bool Uniformity::areUniform(ValueRange Range) const {
  return llvm::all_of(Range, [&](Value V) { return isUniform(V); });
}

std::optional<unsigned> Uniformity::findContiguous(ValueRange Indices) const {
  std::optional<unsigned> Found;
  for (auto [Place, Index] : llvm::enumerate(Indices)) {
    if (isUniform(Index))
      continue;
    if (Found || of(Index) == Spread::Varying)
      return std::nullopt;
    Found = Place;
  }
  return Found;
}

void Uniformity::raise(Value V, Spread To) {
  if (To > of(V)) {
    Spreads[V] = To;
    Changed = true;
  }
}

void Uniformity::flow(ValueRange From, ValueRange To, bool Divergent) {
  for (auto [Source, Target] : llvm::zip_equal(From, To))
    if (Divergent || !isUniform(Source))
      raise(Target, Spread::Varying);
}

Spread Uniformity::transfer(Operation *Op) const {
  if (isa<EnqueueOp>(Op))
    return Spread::Varying;
  if (areUniform(Op->getOperands()))
    return Spread::Uniform;
  std::optional<unsigned> Stepping = findContiguous(Op->getOperands());
  if ((isa<arith::AddIOp>(Op) && Stepping) ||
      (isa<arith::SubIOp>(Op) && Stepping == 0U))
    return Spread::Consecutive;
  return Spread::Varying;
}

// Lanes that part ways disagree on the results of a branch or loop. Inside a
// loop, though, those that remain have made the same trips.
void Uniformity::visit(Operation *Op) {
  if (auto If = dyn_cast<scf::IfOp>(Op)) {
    for (Region &Branch : If->getRegions())
      if (!Branch.empty())
        flow(Branch.front().getTerminator()->getOperands(), If.getResults(),
             !isUniform(If.getCondition()));
  } else if (auto While = dyn_cast<scf::WhileOp>(Op)) {
    scf::ConditionOp Test = While.getConditionOp();
    flow(While.getInits(), While.getBeforeArguments(), false);
    flow(While.getYieldOp().getOperands(), While.getBeforeArguments(), false);
    flow(Test.getArgs(), While.getAfterArguments(), false);
    flow(Test.getArgs(), While.getResults(), !isUniform(Test.getCondition()));
  } else if (auto For = dyn_cast<scf::ForOp>(Op)) {
    if (!areUniform({For.getLowerBound(), For.getStep()}))
      raise(For.getInductionVar(), Spread::Varying);
    flow(For.getInitArgs(), For.getRegionIterArgs(), false);
    flow(For.getYieldedValues(), For.getRegionIterArgs(), false);
    flow(For.getRegionIterArgs(), For.getResults(),
         !areUniform({For.getInductionVar(), For.getUpperBound()}));
  } else {
    for (Value Result : Op->getResults())
      raise(Result, transfer(Op));
  }
}

bool isQueuePlace(ValueRange Indices) {
  return Indices.size() == 1 && Indices[0].getDefiningOp<EnqueueOp>();
}

bool isDefinedOutside(Operation *Scope, Value V) {
  return !Scope->isAncestor(V.getParentBlock()->getParentOp());
}

bool stepsWith(ParallelOp Loop, Value Sum) {
  auto Add = Sum.getDefiningOp<arith::AddIOp>();
  if (!Add)
    return Sum == Loop.getIndex();
  if (isDefinedOutside(Loop, Add.getLhs()))
    return stepsWith(Loop, Add.getRhs());
  return isDefinedOutside(Loop, Add.getRhs()) && stepsWith(Loop, Add.getLhs());
}

Value emitFirstStep(Emitter &E, ParallelOp Loop, Value Sum) {
  if (isDefinedOutside(Loop, Sum))
    return Sum;
  auto Add = Sum.getDefiningOp<arith::AddIOp>();
  if (!Add)
    return E.i64(0);
  Value Left = emitFirstStep(E, Loop, Add.getLhs());
  return E.add(Left, emitFirstStep(E, Loop, Add.getRhs()));
}

bool startsAtMultiple(Value Index, int64_t Power) {
  APInt Constant;
  if (matchPattern(Index, m_ConstantInt(&Constant)))
    return Constant.getSExtValue() % Power == 0;
  auto IsMultiple = [&](Value V) { return startsAtMultiple(V, Power); };
  Operation *Op = Index.getDefiningOp();
  if (!Op) {
    auto Loop = dyn_cast<ParallelOp>(Index.getParentBlock()->getParentOp());
    return Loop && Loop.getLanes();
  }
  if (isa<arith::AddIOp, arith::SubIOp>(Op))
    return llvm::all_of(Op->getOperands(), IsMultiple);
  return isa<arith::MulIOp>(Op) && llvm::any_of(Op->getOperands(), IsMultiple);
}

llvm::SetVector<Value> getInputs(Operation *Op) {
  llvm::SetVector<Value> Inputs(Op->operand_begin(), Op->operand_end());
  getUsedValuesDefinedAbove(Op->getRegions(), Inputs);
  return Inputs;
}

bool onlyObserves(Operation *Op, KernelOp Kernel) {
  auto Visit = [&](Operation *Inner) {
    auto Load = dyn_cast<LoadOp>(Inner);
    bool Observes =
        Load ? !isWrittenIn(Kernel, Load.getTensor())
             : isa<CheckOp, scf::IfOp, scf::WhileOp, scf::ForOp>(Inner) ||
                   isMemoryEffectFree(Inner);
    return Observes ? WalkResult::advance() : WalkResult::interrupt();
  };
  return !Op->walk(Visit).wasInterrupted();
}

bool isWrittenIn(Operation *Scope, Value Tensor) {
  return llvm::any_of(Tensor.getUsers(), [&](Operation *User) {
    return Scope->isAncestor(User) &&
           hasEffect<MemoryEffects::Write>(User, Tensor);
  });
}

int64_t estimateCost(Block &Body) { return addCosts(Body, /*WithRare=*/false); }

int64_t estimateSize(Block &Body) { return addCosts(Body, /*WithRare=*/true); }

bool isCostly(Region &Branch) {
  constexpr int64_t ShortestCostly = 60;
  return !Branch.empty() && (!Branch.getOps<scf::WhileOp>().empty() ||
                             !Branch.getOps<scf::ForOp>().empty() ||
                             estimateCost(Branch.front()) >= ShortestCostly);
}

bool isRare(Region &Branch) {
  auto If = dyn_cast<scf::IfOp>(Branch.getParentOp());
  if (!If)
    return false;
  // Where one iteration takes such a branch, all do.
  auto Loop = If->getParentOfType<ParallelOp>();
  if (Loop && isDefinedOutside(Loop, If.getCondition()))
    return false;
  return isCoincidence(If.getCondition(), &Branch == &If.getThenRegion());
}

} // namespace opkiln
