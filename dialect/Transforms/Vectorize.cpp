#include "dialect/Transforms/Frame.h"
#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/Uniformity.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_VECTORIZE
#include "dialect/Transforms/Passes.h.inc"

namespace {

/// A shorter branch is cheaper to run for no lane than to jump over.
constexpr int64_t ShortBranch = 12;

/// Adds to the length of a queue, and returns the length before.
Value lengthen(Emitter &E, EnqueueOp Enqueue, Value Added) {
  Value Before = E.load(Enqueue.getLength(), E.i64(0));
  E.store(E.add(Before, Added), Enqueue.getLength(), E.i64(0));
  return Before;
}

/// Rebuilds the body of one loop for a vector of iterations. A varying value
/// becomes a vector, and any other the scalar of its first lane.
///
/// A mask holds the lanes that run; null means all. Code with side effects or
/// loads only ever runs for a mask that has a lane set.
class LoopVectorizer {
public:
  LoopVectorizer(ParallelOp Loop, bool GPU)
      : E(Loop), Loop(Loop), Spreads(Loop), Lanes(*Loop.getLanes()), GPU(GPU) {}

  LogicalResult run() {
    Value Count = Loop.getCount();
    E.forLoop(E.i64(0), Count, Lanes, {}, [&](Value First, ValueRange) {
      Built.map(Loop.getIndex(), First);
      if (!Loop.getDense())
        InRange = E.firstLanes(E.sub(Count, First), Lanes);
      emitBlock(*Loop.getBody(), InRange);
      return Values();
    });
    Loop.erase();
    return Status;
  }

private:
  Value scalar(Value V) const { return Built.lookupOrDefault(V); }

  Value vector(Value V) {
    if (Spreads.of(V) == Spread::Consecutive)
      return E.ramp(scalar(V), Lanes);
    return E.splat(scalar(V), Lanes);
  }

  Value orAll(Value Mask) {
    return Mask ? Mask : E.splat(E.boolean(true), Lanes);
  }

  Type typeOf(Value V) const {
    if (Spreads.of(V) == Spread::Varying)
      return VectorType::get(Lanes, V.getType());
    return V.getType();
  }

  /// The values `From`, each in the form that its counterpart in `To` has.
  Values passTo(ValueRange From, ValueRange To) {
    Values Passed;
    for (auto [Source, Target] : llvm::zip_equal(From, To))
      Passed.push_back(Spreads.isUniform(Target) ? scalar(Source)
                                                 : vector(Source));
    return Passed;
  }

  Values zerosFor(ValueRange Range) {
    return llvm::map_to_vector(Range,
                               [&](Value V) { return E.zero(typeOf(V)); });
  }

  void emitBlock(Block &Body, Value Mask) {
    for (Operation &Op : Body) {
      if (Op.hasTrait<OpTrait::IsTerminator>())
        return;
      E.setLoc(Op.getLoc());
      llvm::TypeSwitch<Operation *>(&Op)
          .Case<scf::IfOp, scf::WhileOp, LoadOp, StoreOp, StoreGroupOp,
                EnqueueOp, CheckOp>([&](auto Typed) { emit(Typed, Mask); })
          .Case([&](RarelyOp Hint) {
            Built.map(Hint.getResult(), scalar(Hint.getCondition()));
          })
          .Default([&](Operation *Other) { emitElementwise(Other); });
    }
  }

  void emitElementwise(Operation *Op) {
    // A hint that differs by lane is not worth its instructions.
    if (isa<PrefetchOp>(Op))
      return;
    bool Varies = llvm::any_of(Op->getResults(), [&](Value Result) {
      return Spreads.of(Result) == Spread::Varying;
    });
    bool TakesScalars = isa<PhiloxOp>(Op);
    bool HasLanes = TakesScalars || OpTrait::hasElementwiseMappableTraits(Op);
    if (Op->getNumRegions() || (Varies && !HasLanes)) {
      Status = Op->emitOpError("cannot be vectorised");
      Built.map(Op->getResults(), zerosFor(Op->getResults()));
      return;
    }
    if (!Varies) {
      E.clone(*Op, Built);
      return;
    }
    Values Operands = llvm::map_to_vector(Op->getOperands(), [&](Value V) {
      return TakesScalars && Spreads.isUniform(V) ? scalar(V) : vector(V);
    });
    Operation *Wide = E.clone(*Op, Built);
    Wide->setOperands(Operands);
    for (auto [Result, Original] :
         llvm::zip_equal(Wide->getResults(), Op->getResults()))
      Result.setType(typeOf(Original));
  }

  //===--- Control flow ---------------------------------------------------===//

  Values emitBranch(scf::IfOp If, Region &Branch, Value Mask) {
    if (Branch.empty())
      return {};
    emitBlock(Branch.front(), Mask);
    return passTo(Branch.front().getTerminator()->getOperands(),
                  If.getResults());
  }

  /// A warp waits for its slowest thread, and a thread's lanes are not run at
  /// once. So a thread runs the branch for just those lanes that take it.
  Values emitLaneByLane(scf::IfOp If, Region &Branch, Value Mask) {
    Values Inits = zerosFor(If.getResults());
    Inits.push_back(E.resize(E.maskBits(Mask), 32));
    auto HasMore = [&](ValueRange State) { return E.ne(State.back(), 0); };
    Values Results = E.whileLoop(Inits, HasMore, [&](ValueRange State) {
      Value Left = State.back();
      Value Lane = math::CountTrailingZerosOp::create(E, Left);
      llvm::SetVector<Value> Inputs;
      getUsedValuesDefinedAbove(Branch, Inputs);
      IRMapping Own;
      for (Value Input : Inputs)
        Own.map(Input, extract(Input, E.resize(Lane, 64)));
      for (Operation &Op : Branch.front().without_terminator())
        E.clone(Op, Own);

      Value IsLane =
          E.eq(E.ramp(E.zero(Lane.getType()), Lanes), E.splat(Lane, Lanes));
      Values Next;
      for (auto [Result, Others] : llvm::zip_first(
               Branch.front().getTerminator()->getOperands(), State))
        Next.push_back(
            E.select(IsLane, E.splat(Own.lookup(Result), Lanes), Others));
      Next.push_back(E.bitAnd(Left, E.sub(Left, 1)));
      return Next;
    });
    Results.pop_back();
    return Results;
  }

  /// Skips the branch when no lane takes it.
  Values emitMaskedBranch(scf::IfOp If, Region &Branch, Value Mask) {
    if (GPU && isCostly(Branch))
      return emitLaneByLane(If, Branch, Mask);
    auto IsPlain = [](Operation &Op) {
      return isMemoryEffectFree(&Op) && !Op.getNumRegions();
    };
    if (Branch.empty() || (llvm::all_of(Branch.front(), IsPlain) &&
                           estimateCost(Branch.front()) <= ShortBranch))
      return emitBranch(If, Branch, Mask);
    Value IsTaken = E.any(Mask);
    return E.ifElse(
        isRare(Branch) ? unlikely(E, IsTaken) : IsTaken,
        [&] { return emitBranch(If, Branch, Mask); },
        [&] { return zerosFor(If.getResults()); });
  }

  void emit(scf::IfOp If, Value Mask) {
    if (Spreads.isUniform(If.getCondition())) {
      Built.map(If.getResults(),
                E.ifElse(
                    scalar(If.getCondition()),
                    [&] { return emitBranch(If, If.getThenRegion(), Mask); },
                    [&] { return emitBranch(If, If.getElseRegion(), Mask); }));
      return;
    }
    Value Taken = vector(If.getCondition());
    Values Then = emitMaskedBranch(If, If.getThenRegion(), E.both(Mask, Taken));
    Values Else =
        emitMaskedBranch(If, If.getElseRegion(), E.both(Mask, E.bitNot(Taken)));
    for (auto [Result, A, B] : llvm::zip_equal(If.getResults(), Then, Else))
      Built.map(Result, E.select(Taken, A, B));
  }

  /// Where lanes leave at different trips, the loop also carries the mask of
  /// those that remain, and the results of those that have left.
  void emit(scf::WhileOp While, Value Mask) {
    scf::ConditionOp Test = While.getConditionOp();
    bool Diverges = !Spreads.isUniform(Test.getCondition());
    Values Extras;
    if (Diverges) {
      Extras = zerosFor(While.getResults());
      Extras.push_back(orAll(Mask));
    }
    size_t NumExtras = Extras.size();
    Values Inits = passTo(While.getInits(), While.getBeforeArguments());
    Inits.append(Extras);
    SmallVector<Type> Passed = llvm::map_to_vector(
        While.getAfterArguments(), [&](Value V) { return typeOf(V); });
    llvm::append_range(Passed, ValueRange(Extras).getTypes());
    auto Wide =
        scf::WhileOp::create(E, Passed, Inits, ArrayRef<NamedAttribute>());

    auto Enter = [&](Block &Source, Region &Target, TypeRange Types) {
      ValueRange Arguments = E.enterNewBlock(Target, Types);
      Built.map(Source.getArguments(), Arguments.drop_back(NumExtras));
      Extras = Arguments.take_back(NumExtras);
      emitBlock(Source, Diverges ? Extras.back() : Mask);
    };
    OpBuilder::InsertionGuard Guard(E);
    Enter(*While.getBeforeBody(), Wide.getBefore(),
          ValueRange(Inits).getTypes());
    Value GoOn = scalar(Test.getCondition());
    if (Diverges) {
      for (auto [Latest, Kept] : llvm::zip_first(Test.getArgs(), Extras))
        Kept = E.select(Extras.back(), vector(Latest), Kept);
      Extras.back() = E.both(Extras.back(), GoOn);
      GoOn = E.any(Extras.back());
    }
    Values Forwarded = passTo(Test.getArgs(), While.getAfterArguments());
    Forwarded.append(Extras);
    scf::ConditionOp::create(E, GoOn, Forwarded);

    Enter(*While.getAfterBody(), Wide.getAfter(), Passed);
    Values Next =
        passTo(While.getYieldOp().getOperands(), While.getBeforeArguments());
    Next.append(Extras);
    scf::YieldOp::create(E, Next);

    size_t NumResults = While.getNumResults();
    Built.map(While.getResults(),
              Wide.getResults().slice(Diverges ? NumResults : 0, NumResults));
  }

  //===--- Memory ---------------------------------------------------------===//

  /// Emits an access under its guard, which is a branch if it is uniform.
  Values guarded(Value Guard, Value Mask, ValueRange Results,
                 function_ref<Values(Value)> Access) {
    if (!Guard)
      return Access(Mask);
    if (!Spreads.isUniform(Guard))
      return Access(E.both(Mask, vector(Guard)));
    return E.ifElse(
        scalar(Guard), [&] { return Access(Mask); },
        [&] { return zerosFor(Results); });
  }

  template <typename LanesOp, typename AccessOp, typename First>
  LanesOp emitLanes(AccessOp Op, First Leading, Value Mask) {
    std::optional<unsigned> Along = Spreads.findContiguous(Op.getIndices());
    Values Indices = llvm::map_to_vector(Op.getIndices(), [&](Value Index) {
      return Along || Spreads.isUniform(Index) ? scalar(Index) : vector(Index);
    });
    if (Along && Mask == InRange && isPadded(Op.getTensor()))
      Mask = nullptr;
    bool Aligned = GPU && Loop.getDense() && Along &&
                   startsAtMultiple(Op.getIndices()[*Along], Lanes);
    auto Wide = LanesOp::create(E, Leading, Op.getTensor(), Indices, Mask,
                                Along ? E.getI32IntegerAttr(*Along) : nullptr,
                                Loop.getDense(), Aligned);
    Wide->setDiscardableAttrs(Op->getDiscardableAttrDictionary());
    return Wide;
  }

  void emit(LoadOp Load, Value Mask) {
    Value Result = Load.getResult();
    if (Spreads.isUniform(Result)) {
      E.clone(*Load, Built);
      return;
    }
    auto Access = [&](Value Active) -> Values {
      if (isQueuePlace(Load.getIndices()))
        return {UnpackOp::create(E, typeOf(Result), Load.getTensor(),
                                 scalar(Load.getIndices()[0]), orAll(Active))};
      return {emitLanes<LoadLanesOp>(Load, typeOf(Result), Active)};
    };
    Built.map(Result, guarded(Load.getGuard(), Mask, Result, Access)[0]);
  }

  /// A processor does not forward a masked store to the loads after it. So the
  /// last vector of a tile's array is stored whole, with its idle lanes as they
  /// were.
  bool endsOwnArray(StoreOp Store, Value Mask) {
    return !GPU && Mask && Mask == InRange && !isPadded(Store.getTensor()) &&
           Store.getTensor().getDefiningOp<ScratchOp>() &&
           Spreads.findContiguous(Store.getIndices());
  }

  void emit(StoreOp Store, Value Mask) {
    guarded(Store.getGuard(), Mask, {}, [&](Value Active) {
      Value Elements = vector(Store.getValue());
      if (isQueuePlace(Store.getIndices()))
        PackOp::create(E, Elements, Store.getTensor(),
                       scalar(Store.getIndices()[0]), orAll(Active));
      else if (endsOwnArray(Store, Active))
        emitLanes<StoreLanesOp>(
            Store,
            E.select(Active, Elements,
                     emitLanes<LoadLanesOp>(Store, Elements.getType(), {})),
            {});
      else
        emitLanes<StoreLanesOp>(Store, Elements, Active);
      return Values();
    });
  }

  /// A place stays the scalar of the first lane that takes one.
  void emit(EnqueueOp Enqueue, Value Mask) {
    Value Takers = E.both(Mask, vector(Enqueue.getCondition()));
    Built.map(Enqueue.getPlace(), lengthen(E, Enqueue, E.countLanes(Takers)));
  }

  Value interleave(ValueRange Parts) {
    if (Parts.size() == 1)
      return vector(Parts[0]);
    std::array<Values, 2> EvenAndOdd;
    for (auto [Place, Part] : llvm::enumerate(Parts))
      EvenAndOdd[Place % 2].push_back(Part);
    Value Even = interleave(EvenAndOdd[0]);
    Value Both =
        vector::InterleaveOp::create(E, Even, interleave(EvenAndOdd[1]));
    return GPU ? Both : E.keepApart(Both);
  }

  void emit(StoreGroupOp Store, Value Mask) {
    if (Mask || Spreads.of(Store.getGroup()) != Spread::Consecutive) {
      Status = Store.emitOpError("must step through a dense loop");
      return;
    }
    auto Width = static_cast<int64_t>(Store.getValues().size());
    Value First = E.mul(scalar(Store.getGroup()), Width);
    E.storeLanes(interleave(Store.getValues()), Store.getScratch(), First);
  }

  //===--- Checks ---------------------------------------------------------===//

  Value extract(Value V, Value Lane) {
    if (Spreads.of(V) != Spread::Varying)
      return Spreads.isUniform(V) ? scalar(V) : E.add(scalar(V), Lane);
    if (!GPU) {
      Value Index = arith::IndexCastOp::create(E, E.getIndexType(), Lane);
      return vector::ExtractOp::create(E, scalar(V), OpFoldResult(Index));
    }
    // A GPU would index the vector through local memory.
    Value Chosen = vector::ExtractOp::create(E, scalar(V), 0);
    for (int64_t I = 1; I < Lanes; ++I)
      Chosen = E.select(E.eq(Lane, I),
                        vector::ExtractOp::create(E, scalar(V), I), Chosen);
    return Chosen;
  }

  /// The lowest failing lane has the lowest position, so it alone is recorded.
  void emit(CheckOp Check, Value Mask) {
    Value Holds = Check.getCondition();
    Value Failing = E.both(Mask, E.bitNot(vector(Holds)));
    Value Fails =
        Spreads.isUniform(Holds) ? E.bitNot(scalar(Holds)) : E.any(Failing);
    E.ifThen(Fails, [&] {
      Value Lane = math::CountTrailingZerosOp::create(
          E, E.resize(E.maskBits(Failing), 64));
      Values Recorded = llvm::map_to_vector(
          Check.getValues(), [&](Value V) { return extract(V, Lane); });
      CheckOp::create(E, E.boolean(false), Check.getNumber(), Check.getStage(),
                      extract(Check.getPosition(), Lane), Recorded);
    });
  }

  Emitter E;
  ParallelOp Loop;
  Uniformity Spreads;
  unsigned Lanes;
  bool GPU;
  /// The mask of the lanes before the loop's end.
  Value InRange;
  IRMapping Built;
  LogicalResult Status = success();
};

/// Outside vectorised loops, a group is a few plain stores.
void splitGroup(StoreGroupOp Store) {
  Emitter E(Store);
  auto Width = static_cast<int64_t>(Store.getValues().size());
  for (int64_t Place = 0; Place < Width; ++Place)
    E.store(Store.getValues()[Place], Store.getScratch(),
            E.add(E.mul(Store.getGroup(), Width), Place));
  Store.erase();
}

struct Vectorize : impl::VectorizeBase<Vectorize> {
  using Base::Base;

  void runOnOperation() override {
    for (ParallelOp Loop : collect<ParallelOp>(getOperation()))
      if (Loop.getLanes() && failed(LoopVectorizer(Loop, GPU).run()))
        return signalPassFailure();
    llvm::for_each(collect<StoreGroupOp>(getOperation()), splitGroup);
    for (RarelyOp Hint : collect<RarelyOp>(getOperation())) {
      Emitter E(Hint);
      replaceOp(Hint, unlikely(E, Hint.getCondition()));
    }
    for (EnqueueOp Enqueue : collect<EnqueueOp>(getOperation())) {
      Emitter E(Enqueue);
      replaceOp(Enqueue,
                lengthen(E, Enqueue, E.resize(Enqueue.getCondition(), 64)));
    }
  }
};

} // namespace
} // namespace opkiln
