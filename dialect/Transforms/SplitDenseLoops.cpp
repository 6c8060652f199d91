#include "dialect/IR/DTypes.h"
#include "dialect/Transforms/Accesses.h"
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
/// Beside this, even one branch on a dtype shows.
constexpr int64_t LongestTinyBody = 8;

/// Those of AVX-512. Before it, a masked store can cost as much as twenty
/// others. The last vector of a scratch array needs none.
constexpr unsigned LanesWithCheapMasks = 16;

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
  forEachAccess(Loop, Require);
  return Dense;
}

/// Whether one stride for each dimension describes each tensor of a loop.
Value emitAreStrided(Emitter &E, Operation *Loop) {
  Value Strided = E.boolean(true);
  forEachAccess(Loop, [&](auto Access) {
    if (isa<BlockArgument>(Access.getTensor()))
      Strided = E.both(
          IsDenseOp::create(E, Access.getTensor(), nullptr, nullptr), Strided);
  });
  return Strided;
}

/// Visits the accesses whose guard is the same in each iteration.
template <typename Visitor>
void forEachSteadyGuard(Operation *Loop, Visitor Visit) {
  forEachAccess(Loop, [&](auto Access) {
    if (Access.getGuard() && isDefinedOutside(Loop, Access.getGuard()))
      Visit(Access);
  });
}

void dropSteadyGuards(Operation *Loop) {
  forEachSteadyGuard(Loop,
                     [](auto Access) { Access.getGuardMutable().clear(); });
}

ParallelOp addDenseLoop(Emitter &E, ParallelOp Loop, Value Count) {
  ParallelOp Dense = E.parallel(Count, *Loop.getLanes(), [&](Value Index) {
    E.inlineCopy(*Loop.getBody(), Index);
  });
  Dense.setDense(true);
  return Dense;
}

/// The accesses whose dtype is known only at run time, each with its tensor.
auto findConversions(Operation *Loop) {
  SmallVector<std::pair<Operation *, TypedValue<TensorType>>> Found;
  auto Add = [&](auto Access) {
    if (llvm::popcount(Access.getTensor().getType().getStorage()) > 1)
      Found.emplace_back(Access, Access.getTensor());
  };
  forEachAccess(Loop, Add);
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
  if (Conversions.empty() || DTypes.size() > MostDTypeVersions)
    return Count;
  if (Conversions.size() == 1) {
    if (isa<LoadOp>(Conversions[0].first) &&
        estimateSize(*Loop.getBody()) > LongestTinyBody)
      return Count;
    llvm::erase_if(DTypes, [](opkiln_dtype D) { return D != OPKILN_FLOAT32; });
  }
  for (opkiln_dtype DType : DTypes) {
    Value Applies;
    for (auto [Access, Tensor] : Conversions)
      Applies = E.both(Applies, E.eq(DTypeOp::create(E, Tensor), DType));
    ParallelOp Own = addDenseLoop(E, Loop, E.select(Applies, Count, 0));
    dropSteadyGuards(Own);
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

/// With more, one may be broadcast, which vectors serve better than scalars.
bool readsOneTensor(ParallelOp Loop) {
  return llvm::count_if(collect<LoadOp>(Loop), [](LoadOp Load) {
           return isa<BlockArgument>(Load.getTensor());
         }) <= 1;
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

scf::ForOp addScalarLoop(Emitter &E, ParallelOp Loop, Value Begin, Value End) {
  auto Scalar = scf::ForOp::create(E, Begin, End, E.i64(1));
  OpBuilder::InsertionGuard Guard(E);
  E.setInsertionPointToStart(Scalar.getBody());
  E.inlineCopy(*Loop.getBody(), Scalar.getInductionVar());
  return Scalar;
}

void splitForCPU(ParallelOp Loop) {
  int64_t Cost = estimateSize(*Loop.getBody());
  if (Cost > LongestBody ||
      !(needsMasks<LoadOp>(Loop) || needsMasks<StoreOp>(Loop)))
    return;
  Uniformity Spreads(Loop);
  if (scatters<StoreOp>(Loop, Spreads))
    return;
  Emitter E(Loop);
  bool Streams = Cost <= LongestStreamingBody;
  bool Gathers = Cost <= LongestScalarBody && scatters<LoadOp>(Loop, Spreads);
  bool Copies = Streams && readsOneTensor(Loop);
  bool HasCheapMasks = *Loop.getLanes() >= LanesWithCheapMasks ||
                       llvm::all_of(collect<StoreOp>(Loop), [](StoreOp Store) {
                         return Store.getTensor().getDefiningOp<ScratchOp>();
                       });
  // A branch costs as much for half a vector, and more than straddling does.
  if (Streams && readsShifted(Loop) && collect<scf::IfOp>(Loop).empty())
    Loop.setLanes(std::min(*Loop.getLanes(), 8U));
  unsigned Lanes = *Loop.getLanes();
  Value Count = E.max(Loop.getCount(), 0);
  // A guard is false only after a failed check, which the last loop may serve.
  Value Unguarded = E.boolean(true);
  forEachSteadyGuard(Loop, [&](auto Access) {
    Unguarded = E.both(Access.getGuard(), Unguarded);
  });
  Value Dense =
      E.both(emitAreDense(E, Loop, Spreads, /*Aligned=*/false), Unguarded);
  Value Done = E.select(Dense, E.roundDown(Count, Lanes), 0);
  dropSteadyGuards(
      addDenseLoop(E, Loop, Streams ? addLoopsByDType(E, Loop, Done) : Done));

  // Rows of whole vectors skip the rest with one test.
  auto Rest = scf::IfOp::create(E, E.lt(Done, Count));
  E.setInsertionPointToStart(Rest.thenBlock());
  if (Copies && !Gathers) {
    Value Suits = E.both(emitAreStrided(E, Loop), Unguarded);
    if (HasCheapMasks)
      Suits = E.both(Suits, E.bitNot(Dense));
    Value End = E.select(Suits, Count, Done);
    scf::ForOp Scalar = addScalarLoop(E, Loop, Done, End);
    dropSteadyGuards(Scalar);
    markKnownDense(Scalar);
    Done = End;
  }
  if (Gathers)
    addScalarLoop(E, Loop, Done, Count);
  else
    E.parallel(E.sub(Count, Done), Lanes, [&](Value Index) {
      E.inlineCopy(*Loop.getBody(), E.add(Done, Index));
    });
  Loop.erase();
}

/// Whether a scalar loop is short enough for branches at its accesses to show.
bool deservesPlainCopy(scf::ForOp Loop) {
  bool Branches = !findConversions(Loop).empty();
  forEachAccess(Loop, [&](auto Access) {
    Branches |= isa<BlockArgument>(Access.getTensor()) &&
                !Access->hasAttr(KnownDenseAttr);
  });
  auto Kernel = Loop->getParentOfType<KernelOp>();
  return Branches && Kernel && !Kernel.getCold() &&
         !Loop->getParentOfType<ParallelOp>() &&
         collect<ParallelOp>(Loop).empty() &&
         collect<scf::ForOp>(Loop).size() == 1 &&
         estimateSize(*Loop.getBody()) <= LongestScalarBody;
}

/// Adds a copy of a scalar loop for plain layouts and the usual dtypes.
void addPlainCopy(scf::ForOp Loop) {
  Emitter E(Loop);
  Value Applies = emitAreStrided(E, Loop);
  Operation *Plain = Loop->clone();
  markKnownDense(Plain);
  for (auto [Access, Tensor] : findConversions(Plain)) {
    opkiln_dtype Usual = Tensor.getType().getStorage() & setOf(OPKILN_INT64)
                             ? OPKILN_INT64
                             : getMembers(Tensor.getType().getStorage()).back();
    Applies = E.both(E.eq(DTypeOp::create(E, Tensor), Usual), Applies);
    Access->setAttr(KnownDTypeAttr, E.getI32IntegerAttr(Usual));
  }
  replaceOp(Loop,
            E.ifElse(
                Applies,
                [&]() -> Values { return E.insert(Plain)->getResults(); },
                [&]() -> Values { return E.clone(*Loop)->getResults(); }));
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
  auto OneByOne = [&]() -> Values {
    addScalarLoop(E, Loop, E.i64(0), Loop.getCount());
    return {};
  };
  E.ifElse(Dense, AllAtOnce, OneByOne);
  Loop.erase();
}

struct SplitDenseLoops : impl::SplitDenseLoopsBase<SplitDenseLoops> {
  using Base::Base;

  void runOnOperation() override {
    if (!GPU)
      llvm::for_each(llvm::filter_to_vector(collect<scf::ForOp>(getOperation()),
                                            deservesPlainCopy),
                     addPlainCopy);
    for (ParallelOp Loop : collect<ParallelOp>(getOperation()))
      if (Loop.getLanes() && !Loop.getDense())
        GPU ? splitForGPU(Loop) : splitForCPU(Loop);
  }
};

} // namespace
} // namespace opkiln
