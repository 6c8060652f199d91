#include "dialect/IR/DTypes.h"
#include "dialect/Transforms/DrawElements.h"
#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/Uniformity.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_SPLITDENSELOOPS
#include "dialect/Transforms/Passes.h.inc"

namespace {

/// Beside a longer body, masks and tests of layout cost too little to justify a
/// second copy.
constexpr int64_t LongestBody = 600;

/// A gather loads for its idle lanes too. With little else to do, a part of a
/// vector goes faster one by one.
constexpr int64_t LongestScalarBody = 200;

/// A body this short waits on memory, unless branches on dtypes slow it down.
constexpr int64_t LongestStreamingBody = 40;
constexpr size_t MostDTypeVersions = 3;

/// Whether the tensors that a loop steps through have plain layouts.
Value emitAreDense(Emitter &E, ParallelOp Loop, const Uniformity &Spreads,
                   bool Aligned) {
  Value Dense = E.boolean(true);
  auto Require = [&](auto Access) {
    if (Access.getTensor().template getDefiningOp<ScratchOp>())
      return;
    auto Test = IsDenseOp::create(E, Access.getTensor(), nullptr, nullptr);
    if (auto Along = Spreads.findContiguous(Access.getIndices())) {
      Test.setAlong(Along);
      if (Aligned &&
          startsAtMultiple(Access.getIndices()[*Along], *Loop.getLanes()))
        Test.setMultiple(Loop.getLanes());
    }
    Dense = E.both(Test, Dense);
  };
  Loop.walk([&](LoadOp Load) { Require(Load); });
  Loop.walk([&](StoreOp Store) { Require(Store); });
  return Dense;
}

ParallelOp addDenseLoop(Emitter &E, ParallelOp Loop, Value Count) {
  ParallelOp Dense = E.parallel(Count, *Loop.getLanes(), [&](Value Index) {
    E.inlineCopy(*Loop.getBody(), Index);
  });
  Dense.setDense(true);
  return Dense;
}

/// The accesses whose dtype is known only at run time, each with its tensor.
auto findConversions(ParallelOp Loop) {
  SmallVector<std::pair<Operation *, TypedValue<TensorType>>> Found;
  auto Add = [&](auto Access) {
    if (llvm::popcount(Access.getTensor().getType().getStorage()) > 1)
      Found.emplace_back(Access, Access.getTensor());
  };
  Loop.walk([&](LoadOp Load) { Add(Load); });
  Loop.walk([&](StoreOp Store) { Add(Store); });
  return Found;
}

/// Adds a dense loop for each dtype that all those accesses may have in common.
/// Returns the count that is left for any other case.
Value addLoopsByDType(Emitter &E, ParallelOp Loop, Value Count) {
  auto Conversions = findConversions(Loop);
  opkiln_dtype_set Common = AllDTypes;
  for (auto [Access, Tensor] : Conversions)
    Common &= Tensor.getType().getStorage();
  SmallVector<opkiln_dtype> DTypes = getMembers(Common);
  if (Conversions.size() < 2 || DTypes.size() > MostDTypeVersions)
    return Count;
  for (opkiln_dtype DType : DTypes) {
    Value Applies;
    for (auto [Access, Tensor] : Conversions)
      Applies = E.both(Applies, E.eq(DTypeOp::create(E, Tensor), DType));
    ParallelOp Own = addDenseLoop(E, Loop, E.select(Applies, Count, 0));
    for (auto [Access, Tensor] : findConversions(Own))
      Access->setAttr(KnownDTypeAttr, E.getI32IntegerAttr(DType));
    Count = E.select(Applies, E.i64(0), Count);
  }
  return Count;
}

/// Whether a loop reads a tensor at several offsets, as a stencil does. Nearly
/// every vector of a whole cache line would then straddle two.
bool readsShifted(ParallelOp Loop) {
  llvm::SmallPtrSet<Value, 4> Read;
  return llvm::any_of(collect<LoadOp>(Loop), [&](LoadOp Load) {
    return Load.getType().getIntOrFloatBitWidth() >= 32 &&
           !Read.insert(Load.getTensor()).second;
  });
}

/// Whether some access of a kind has lanes that are no neighbours.
template <typename AccessOp>
bool scatters(ParallelOp Loop, const Uniformity &Spreads) {
  return llvm::any_of(collect<AccessOp>(Loop), [&](AccessOp Access) {
    ValueRange Indices = Access.getIndices();
    return !Spreads.areUniform(Indices) && !Spreads.findContiguous(Indices) &&
           !isQueuePlace(Indices);
  });
}

template <typename AccessOp> bool needsMasks(ParallelOp Loop) {
  return llvm::any_of(collect<AccessOp>(Loop), [](AccessOp Access) {
    return !isPadded(Access.getTensor());
  });
}

Values addScalarLoop(Emitter &E, ParallelOp Loop, Value Begin) {
  return E.forLoop(Begin, Loop.getCount(), 1, {}, [&](Value Index, ValueRange) {
    return E.inlineCopy(*Loop.getBody(), Index);
  });
}

void splitForCPU(ParallelOp Loop) {
  int64_t Cost = estimateCost(*Loop.getBody());
  if (Cost > LongestBody ||
      !(needsMasks<LoadOp>(Loop) || needsMasks<StoreOp>(Loop)))
    return;
  Uniformity Spreads(Loop);
  if (scatters<StoreOp>(Loop, Spreads))
    return;
  Emitter E(Loop);
  bool Streams = Cost <= LongestStreamingBody;
  if (Streams && readsShifted(Loop))
    Loop.setLanes(std::min(*Loop.getLanes(), 8U));
  unsigned Lanes = *Loop.getLanes();
  Value Count = E.max(Loop.getCount(), 0);
  Value Whole = E.select(emitAreDense(E, Loop, Spreads, /*Aligned=*/false),
                         E.roundDown(Count, Lanes), 0);
  addDenseLoop(E, Loop, Streams ? addLoopsByDType(E, Loop, Whole) : Whole);
  if (Cost <= LongestScalarBody && scatters<LoadOp>(Loop, Spreads))
    addScalarLoop(E, Loop, Whole);
  else
    E.parallel(E.sub(Count, Whole), Lanes, [&](Value Index) {
      E.inlineCopy(*Loop.getBody(), E.add(Whole, Index));
    });
  Loop.erase();
}

/// A thread's loop has at most one vector of iterations.
void splitForGPU(ParallelOp Loop) {
  Emitter E(Loop);
  int64_t Lanes = *Loop.getLanes();
  Uniformity Spreads(Loop);
  Value Dense = E.both(emitAreDense(E, Loop, Spreads, /*Aligned=*/true),
                       E.eq(Loop.getCount(), Lanes));
  if (std::optional<DrawElements> Elements = DrawElements::find(E, Loop))
    Dense = E.both(Dense, Elements->areAligned(E, Lanes));

  auto AllAtOnce = [&]() -> Values {
    addDenseLoop(E, Loop, E.i64(Lanes));
    return {};
  };
  E.ifElse(Dense, AllAtOnce, [&] { return addScalarLoop(E, Loop, E.i64(0)); });
  Loop.erase();
}

struct SplitDenseLoops : impl::SplitDenseLoopsBase<SplitDenseLoops> {
  using Base::Base;

  void runOnOperation() override {
    for (ParallelOp Loop : collect<ParallelOp>(getOperation()))
      if (Loop.getLanes() && !Loop.getDense())
        GPU ? splitForGPU(Loop) : splitForCPU(Loop);
  }
};

} // namespace
} // namespace opkiln
