#include "compiler/CPU/Passes.h"
#include "dialect/Transforms/Emitter.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_VECTORIZECOLLECTIVES
#include "compiler/CPU/Passes.h.inc"

namespace {

/// Visits a scratch array a vector at a time. `Step` takes the vector's first
/// index, its mask, its elements and the running value, and gives the next.
template <typename CollectiveOp>
Value sweep(Emitter &E, CollectiveOp Op, Value Init, unsigned Lanes,
            function_ref<Value(Value, Value, Value, Value)> Step) {
  auto Visit = [&](Value First, ValueRange Running) -> Values {
    Value Mask = E.firstLanes(E.sub(Op.getCount(), First), Lanes);
    Value Part = LoadLanesOp::create(E, VectorType::get(Lanes, Op.getType()),
                                     Op.getScratch(), First, Mask,
                                     E.getI32IntegerAttr(0),
                                     /*dense=*/true, /*aligned=*/false);
    return {Step(First, Mask, Part, Running[0])};
  };
  return E.forLoop(E.i64(0), Op.getCount(), Lanes, Init, Visit)[0];
}

Value expand(ReduceOp Reduce, unsigned Lanes) {
  Emitter E(Reduce);
  Value Sums =
      sweep(E, Reduce, E.zero(VectorType::get(Lanes, Reduce.getType())), Lanes,
            [&](Value, Value, Value Part, Value Sofar) {
              return E.add(Sofar, Part);
            });
  return vector::ReductionOp::create(E, vector::CombiningKind::ADD, Sums);
}

Value shiftLanesUp(Emitter &E, Value Part, int64_t Lanes, int64_t Distance) {
  auto Picks = llvm::to_vector(
      llvm::seq<int64_t>(Lanes - Distance, (2 * Lanes) - Distance));
  return vector::ShuffleOp::create(E, E.zero(Part.getType()), Part, Picks);
}

Value expand(ScanOp Scan, unsigned Lanes) {
  Emitter E(Scan);
  auto Step = [&](Value First, Value Mask, Value Part, Value Carry) {
    for (int64_t Distance = 1; Distance < Lanes; Distance *= 2)
      Part = E.add(Part, shiftLanesUp(E, Part, Lanes, Distance));
    StoreLanesOp::create(E, E.add(Part, E.splat(Carry, Lanes)),
                         Scan.getScratch(), First, Mask, E.getI32IntegerAttr(0),
                         /*dense=*/true, /*aligned=*/false);
    return E.add(Carry, vector::ExtractOp::create(E, Part, int64_t{Lanes} - 1));
  };
  return sweep(E, Scan, E.zero(Scan.getType()), Lanes, Step);
}

struct VectorizeCollectives
    : impl::VectorizeCollectivesBase<VectorizeCollectives> {
  using Base::Base;

  void runOnOperation() override {
    for (ReduceOp Reduce : collect<ReduceOp>(getOperation()))
      replaceOp(Reduce, expand(Reduce, Lanes));
    for (ScanOp Scan : collect<ScanOp>(getOperation()))
      replaceOp(Scan, expand(Scan, Lanes));
  }
};

} // namespace
} // namespace opkiln
