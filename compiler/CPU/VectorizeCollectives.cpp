#include "compiler/CPU/Passes.h"
#include "dialect/Transforms/Emitter.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_VECTORIZECOLLECTIVES
#include "compiler/CPU/Passes.h.inc"

namespace {

/// A reduction folds the upper half of its numbers onto the lower, until one is
/// left. Padding them further changes no result.
class Reducer {
public:
  Reducer(ReduceOp Reduce, int64_t Lanes)
      : E(Reduce), Reduce(Reduce), Lanes(Lanes), Count(Reduce.getCount()),
        Identity(arith::ConstantOp::create(E, Reduce.getIdentity())) {}

  Value emit() {
    Value Part = E.ifElse(
        E.gt(Count, FewVectors * Lanes), [&] { return Values{foldInCopy()}; },
        [&] { return Values{foldFew(loadPadded())}; })[0];
    for (int64_t Left = Lanes / 2; Left > 0; Left /= 2) {
      auto Take = [&](int64_t First) -> Value {
        return vector::ShuffleOp::create(
            E, Part, Part, llvm::to_vector(llvm::seq(First, First + Left)));
      };
      Value Lower = Take(0);
      Part = combine(Lower, Take(Left));
    }
    return combine(vector::ExtractOp::create(E, Part, 0), Identity);
  }

private:
  using Loader = std::function<Value(Value)>;
  static constexpr int64_t FewVectors = 4;

  Value combine(Value A, Value B) {
    return arith::getReductionOp(Reduce.getKind(), E, E.getLoc(), A, B);
  }

  Loader loadWhole(Value Array) {
    return
        [this, Array](Value First) { return E.loadLanes(Array, First, Lanes); };
  }

  Loader loadPadded() {
    return [this](Value First) {
      Value Mask = E.firstLanes(E.max(E.sub(Count, First), 0), Lanes);
      return E.select(Mask,
                      E.loadLanes(Reduce.getScratch(), First, Lanes, Mask),
                      E.splat(Identity, Lanes));
    };
  }

  /// Halves `Ways` vectors, which lie `Distance` apart, until one is left.
  Value foldVectors(Value First, Value Distance, int64_t Ways,
                    const Loader &Load) {
    Values Parts;
    for (int64_t Way = 0; Way < Ways; ++Way)
      Parts.push_back(Load(E.add(First, E.mul(Distance, Way))));
    for (int64_t Left = Ways / 2; Left > 0; Left /= 2)
      for (int64_t Way = 0; Way < Left; ++Way)
        Parts[Way] = combine(Parts[Way], Parts[Way + Left]);
    return Parts[0];
  }

  Value foldFew(const Loader &Load) {
    return foldVectors(E.i64(0), E.i64(Lanes), FewVectors, Load);
  }

  /// Gives the one vector that is left of more than a few.
  Value foldInCopy() {
    uint64_t Size = Reduce.getScratch().getDefiningOp<ScratchOp>().getSize();
    Value Copy =
        E.scratch(Reduce.getType(), std::max<int64_t>(llvm::bit_ceil(Size) / 2,
                                                      FewVectors * Lanes));
    auto Fold = [&](Value Begin, Value End, Value Distance, int64_t Ways,
                    const Loader &Load) {
      E.forLoop(Begin, End, Lanes, {}, [&](Value First, ValueRange) {
        E.storeLanes(foldVectors(First, Distance, Ways, Load), Copy, First);
        return Values();
      });
    };
    Value Half = E.shr(E.i64(INT64_MIN),
                       math::CountLeadingZerosOp::create(E, E.sub(Count, 1)));
    Loader Source = loadWhole(Reduce.getScratch());
    // Each gives the count that is left.
    auto FoldOnce = [&]() -> Values {
      Value Unmasked = E.roundDown(E.sub(Count, Half), Lanes);
      Fold(E.i64(0), Unmasked, Half, 2, Source);
      Fold(Unmasked, Half, Half, 2, loadPadded());
      return {Half};
    };
    auto FoldThrice = [&]() -> Values {
      Value Eighth = E.shr(Half, 2);
      Fold(E.i64(0), Eighth, Eighth, 8, Source);
      return {Eighth};
    };
    Value NeedsNoPadding = E.both(E.eq(Count, E.shl(Half, 1)),
                                  E.gt(Count, 4 * FewVectors * Lanes));
    E.whileLoop(
        E.ifElse(NeedsNoPadding, FoldThrice, FoldOnce),
        [&](ValueRange Left) { return E.gt(Left[0], FewVectors * Lanes); },
        [&](ValueRange Left) -> Values {
          Value Next = E.shr(Left[0], 1);
          Fold(E.i64(0), Next, Next, 2, loadWhole(Copy));
          return {Next};
        });
    return foldFew(loadWhole(Copy));
  }

  Emitter E;
  ReduceOp Reduce;
  int64_t Lanes;
  Value Count, Identity;
};

Value shiftLanesUp(Emitter &E, Value Part, int64_t Lanes, int64_t Distance) {
  auto Picks = llvm::to_vector(
      llvm::seq<int64_t>(Lanes - Distance, (2 * Lanes) - Distance));
  return vector::ShuffleOp::create(E, E.zero(Part.getType()), Part, Picks);
}

Value expand(ScanOp Scan, unsigned Lanes) {
  Emitter E(Scan);
  Value Array = Scan.getScratch();
  auto Step = [&](Value First, Value Mask, Value Carry) -> Values {
    Value Terms = E.loadLanes(Array, First, Lanes);
    Value Part = Mask ? E.select(Mask, Terms, E.zero(Terms.getType())) : Terms;
    for (int64_t Distance = 1; Distance < Lanes; Distance *= 2)
      Part = E.add(Part, shiftLanesUp(E, Part, Lanes, Distance));
    // A masked store would not be forwarded to the loads after it.
    Value Sums = E.add(Part, Carry);
    E.storeLanes(Mask ? E.select(Mask, Sums, Terms) : Sums, Array, First);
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
      replaceOp(Reduce, Reducer(Reduce, Lanes).emit());
    for (ScanOp Scan : collect<ScanOp>(getOperation()))
      replaceOp(Scan, expand(Scan, Lanes));
    for (RankOp Rank : collect<RankOp>(getOperation()))
      expand(Rank);
  }
};

} // namespace
} // namespace opkiln
