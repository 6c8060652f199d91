#include "compiler/CPU/Passes.h"
#include "dialect/Transforms/Emitter.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_VECTORIZECOLLECTIVES
#include "compiler/CPU/Passes.h.inc"

namespace {

Value loadLanes(Emitter &E, Value Array, Value First, unsigned Lanes,
                Value Mask = {}) {
  Type Element = cast<TensorType>(Array.getType()).getElementType();
  return LoadLanesOp::create(E, VectorType::get(Lanes, Element), Array, First,
                             Mask, E.getI32IntegerAttr(0), /*dense=*/true,
                             /*aligned=*/false);
}

void storeLanes(Emitter &E, Value Part, Value Array, Value First,
                Value Mask = {}) {
  StoreLanesOp::create(E, Part, Array, First, Mask, E.getI32IntegerAttr(0),
                       /*dense=*/true, /*aligned=*/false);
}

/// Folds the upper half of the numbers onto the lower, then does the same
/// within a copy, and at last within a vector.
Value expand(ReduceOp Reduce, unsigned Lanes) {
  Emitter E(Reduce);
  Value Source = Reduce.getScratch();
  Value Count = Reduce.getCount();
  auto Combine = [&](Value A, Value B) {
    return arith::getReductionOp(Reduce.getKind(), E, E.getLoc(), A, B);
  };
  Value Identity = arith::ConstantOp::create(E, Reduce.getIdentity());
  auto LoadPadded = [&](Value First) {
    Value Mask = E.firstLanes(E.max(E.sub(Count, First), 0), Lanes);
    return E.select(Mask, loadLanes(E, Source, First, Lanes, Mask),
                    E.splat(Identity, Lanes));
  };

  uint64_t Size = Source.getDefiningOp<ScratchOp>().getSize();
  Value Folded = E.scratch(Reduce.getType(),
                           std::max<int64_t>(llvm::bit_ceil(Size) / 2, Lanes));
  Value Zeros =
      math::CountLeadingZerosOp::create(E, E.max(E.sub(Count, 1), Lanes));
  Value Half = E.shr(E.i64(INT64_MIN), Zeros);
  // Halves `Ways` vectors, which lie `Distance` apart, until one is left.
  auto Fold = [&](Value Begin, Value End, Value Distance, int64_t Ways,
                  function_ref<Value(Value)> Load) {
    E.forLoop(Begin, End, Lanes, {}, [&](Value First, ValueRange) {
      Values Parts;
      for (int64_t Way = 0; Way < Ways; ++Way)
        Parts.push_back(Load(E.add(First, E.mul(Distance, Way))));
      for (int64_t Left = Ways / 2; Left > 0; Left /= 2)
        for (int64_t Way = 0; Way < Left; ++Way)
          Parts[Way] = Combine(Parts[Way], Parts[Way + Left]);
      storeLanes(E, Parts[0], Folded, First);
      return Values();
    });
  };
  auto LoadWhole = [&](Value First) {
    return loadLanes(E, Source, First, Lanes);
  };
  // Each gives the count that is left.
  auto FoldOnce = [&]() -> Values {
    Value Unmasked = E.roundDown(E.max(E.sub(Count, Half), 0), Lanes);
    Fold(E.i64(0), Unmasked, Half, 2, LoadWhole);
    Fold(Unmasked, Half, Half, 2, LoadPadded);
    return {Half};
  };
  auto FoldThrice = [&]() -> Values {
    Value Eighth = E.shr(Half, 2);
    Fold(E.i64(0), Eighth, Eighth, 8, LoadWhole);
    return {Eighth};
  };
  Value NeedsNoPadding =
      E.both(E.eq(Count, E.shl(Half, 1)), E.gt(Half, (4 * Lanes) - 1));
  E.whileLoop(
      E.ifElse(NeedsNoPadding, FoldThrice, FoldOnce),
      [&](ValueRange Left) { return E.gt(Left[0], Lanes); },
      [&](ValueRange Left) -> Values {
        Value Next = E.shr(Left[0], 1);
        Fold(E.i64(0), Next, Next, 2,
             [&](Value First) { return loadLanes(E, Folded, First, Lanes); });
        return {Next};
      });

  Value Part = loadLanes(E, Folded, E.i64(0), Lanes);
  for (int64_t Left = Lanes / 2; Left > 0; Left /= 2) {
    auto Take = [&](int64_t First) -> Value {
      return vector::ShuffleOp::create(
          E, Part, Part, llvm::to_vector(llvm::seq(First, First + Left)));
    };
    Value Lower = Take(0);
    Part = Combine(Lower, Take(Left));
  }
  return Combine(vector::ExtractOp::create(E, Part, 0), Identity);
}

Value shiftLanesUp(Emitter &E, Value Part, int64_t Lanes, int64_t Distance) {
  auto Picks = llvm::to_vector(
      llvm::seq<int64_t>(Lanes - Distance, (2 * Lanes) - Distance));
  return vector::ShuffleOp::create(E, E.zero(Part.getType()), Part, Picks);
}

Value expand(ScanOp Scan, unsigned Lanes) {
  Emitter E(Scan);
  Value Array = Scan.getScratch();
  auto Step = [&](Value First, Value Mask, Value Carry) -> Values {
    Value Part = loadLanes(E, Array, First, Lanes, Mask);
    for (int64_t Distance = 1; Distance < Lanes; Distance *= 2)
      Part = E.add(Part, shiftLanesUp(E, Part, Lanes, Distance));
    storeLanes(E, E.add(Part, Carry), Array, First, Mask);
    SmallVector<int64_t> Last(Lanes, Lanes - 1);
    return {E.add(Carry, vector::ShuffleOp::create(E, Part, Part, Last))};
  };
  Value Whole = E.roundDown(Scan.getCount(), Lanes);
  Value Carry = E.forLoop(E.i64(0), Whole, Lanes,
                          E.zero(VectorType::get(Lanes, Scan.getType())),
                          [&](Value First, ValueRange Before) {
                            return Step(First, {}, Before[0]);
                          })[0];
  Value Rest = E.firstLanes(E.sub(Scan.getCount(), Whole), Lanes);
  return vector::ExtractOp::create(E, Step(Whole, Rest, Carry)[0], 0);
}

/// Lanes would meet at the same counters, so a scalar loop is the fastest.
void expand(RankOp Rank) {
  Emitter E(Rank);
  Type Element = Rank.getNext().getType().getElementType();
  E.forLoop(E.i64(0), Rank.getCount(), 1, {}, [&](Value Index, ValueRange) {
    Value Digit = LoadOp::create(E, Element, Rank.getDigits(), Index, Value());
    Value Bin = E.resize(E.bitAnd(Digit, Rank.getBins() - 1), 64);
    Value Place = LoadOp::create(E, Element, Rank.getNext(), Bin, Value());
    StoreOp::create(E, E.add(Place, 1), Rank.getNext(), Bin, Value());
    StoreOp::create(E, Place, Rank.getDigits(), Index, Value());
    return Values();
  });
  Rank.erase();
}

struct VectorizeCollectives
    : impl::VectorizeCollectivesBase<VectorizeCollectives> {
  using Base::Base;

  void runOnOperation() override {
    for (ReduceOp Reduce : collect<ReduceOp>(getOperation()))
      replaceOp(Reduce, expand(Reduce, Lanes));
    for (ScanOp Scan : collect<ScanOp>(getOperation()))
      replaceOp(Scan, expand(Scan, Lanes));
    for (RankOp Rank : collect<RankOp>(getOperation()))
      expand(Rank);
  }
};

} // namespace
} // namespace opkiln
