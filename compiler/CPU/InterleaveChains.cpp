#include "compiler/CPU/Fission.h"
#include "compiler/CPU/Passes.h"
#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/Uniformity.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_INTERLEAVECHAINS
#include "compiler/CPU/Passes.h.inc"

namespace {

/// In cycles. A shorter chain does not repay the loops around it.
constexpr int64_t ShortestChain = 90;

/// Neighbouring ops of a loop's body, both ends included.
struct Run {
  Operation *First, *Last;
};

template <typename AccessOp> bool isColumnAccess(AccessOp Access) {
  return isPadded(Access.getTensor()) && !Access.getGuard();
}

bool isPlainArithmetic(Operation &Outer) {
  auto Visit = [](Operation *Op) {
    auto Load = dyn_cast<LoadOp>(Op);
    bool IsPlain = Load ? isColumnAccess(Load)
                        : isMemoryEffectFree(Op) &&
                              llvm::none_of(Op->getRegions(), isRare) &&
                              !isa<PhiloxOp, RarelyOp, LoopLikeOpInterface>(Op);
    return IsPlain ? WalkResult::advance() : WalkResult::interrupt();
  };
  return !Outer.walk(Visit).wasInterrupted();
}

/// Typical of recent processors.
int64_t getLatency(Operation *Op) {
  if (isa<arith::DivFOp, math::SqrtOp>(Op))
    return 14;
  if (isa<arith::BitcastOp, scf::IfOp, scf::YieldOp>(Op))
    return 0;
  auto IsFloat = llvm::IsaPred<FloatType>;
  return llvm::any_of(Op->getOperandTypes(), IsFloat) ? 4 : 1;
}

/// The cycles that the longest chain of dependent ops takes.
int64_t measureChain(Run Ops) {
  DenseMap<Operation *, int64_t> Ready;
  int64_t Longest = 0;
  auto Visit = [&](Operation *Op) {
    int64_t Start = Ready.lookup(Op);
    for (Value Operand : Op->getOperands())
      Start = std::max(Start, Ready.lookup(Operand.getDefiningOp()));
    Ready[Op] = Start + getLatency(Op);
    if (isa<scf::YieldOp>(Op))
      Ready[Op->getParentOp()] = std::max(Start, Ready[Op->getParentOp()]);
    Longest = std::max(Longest, Ready[Op]);
  };
  for (Operation &Op : llvm::make_range(Ops.First->getIterator(),
                                        std::next(Ops.Last->getIterator())))
    Op.walk(Visit);
  return Longest;
}

std::optional<Run> findChain(ParallelOp Loop) {
  Operation *First = nullptr;
  for (Operation &Op : *Loop.getBody()) {
    if (!isPlainArithmetic(Op)) {
      First = nullptr;
      continue;
    }
    First = First ? First : &Op;
    Operation *Next = Op.getNextNode();
    if ((!Next || !isPlainArithmetic(*Next)) &&
        measureChain({First, &Op}) >= ShortestChain)
      return Run{First, &Op};
  }
  return std::nullopt;
}

/// Whether more lanes would not multiply any code for layouts, dtypes or
/// checks.
bool touchesOnlyColumns(ParallelOp Loop) {
  return llvm::all_of(*Loop.getBody(), [](Operation &Op) {
    auto Store = dyn_cast<StoreOp>(Op);
    return Store ? isColumnAccess(Store) : isPlainArithmetic(Op);
  });
}

void interleave(ParallelOp Loop) {
  std::optional<Run> Chain = findChain(Loop);
  if (!Chain)
    return;
  if (Operation *Next = Chain->Last->getNextNode())
    interleave(splitBefore(Next));
  if (!touchesOnlyColumns(Loop))
    Loop = splitBefore(Chain->First);
  Loop.setLanes(*Loop.getLanes() * InterleavedVectors);
}

struct InterleaveChains : impl::InterleaveChainsBase<InterleaveChains> {
  void runOnOperation() override {
    for (ParallelOp Loop : collect<ParallelOp>(getOperation())) {
      if (!canSplit(Loop) || !findChain(Loop))
        continue;
      cutIntoChunks(Loop);
      interleave(Loop);
    }
  }
};

} // namespace
} // namespace opkiln
