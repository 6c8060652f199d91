#include "compiler/CPU/Passes.h"
#include "dialect/Transforms/Emitter.h"
#include "dialect/Transforms/Passes.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_PERMUTELOOKUPS
#include "compiler/CPU/Passes.h.inc"

namespace {

constexpr int64_t Lanes = 16;
/// One instruction picks from two registers.
constexpr int64_t FewestEntries = 2 * Lanes;

/// Picks among `Entries` elements from `First` on, by the low bits of `Picks`.
Value pick(Emitter &E, LoadLanesOp Op, Value Picks, int64_t First,
           int64_t Entries) {
  int64_t Half = Entries / 2;
  if (Entries > FewestEntries) {
    Value Lower = pick(E, Op, Picks, First, Half);
    Value Upper = pick(E, Op, Picks, First + Half, Half);
    return E.select(E.eq(E.bitAnd(Picks, Half), 0), Lower, Upper);
  }
  auto LoadRegister = [&](int64_t From) {
    Value Loaded = E.loadLanes(Op.getTensor(), E.i64(From), Lanes);
    return E.bitcast(Loaded, E.getI32Type());
  };
  Values Arguments = {LoadRegister(First), Picks, LoadRegister(First + Half)};
  return LLVM::CallIntrinsicOp::create(
             E, Picks.getType(),
             E.getStringAttr("llvm.x86.avx512.vpermi2var.d.512"), Arguments)
      .getResult(0);
}

struct PermuteLookUps : impl::PermuteLookUpsBase<PermuteLookUps> {
  void runOnOperation() override {
    for (LoadLanesOp Op : collect<LoadLanesOp>(getOperation())) {
      auto Array = Op.getTensor().getDefiningOp<ScratchOp>();
      VectorType Shape = Op.getType();
      if (!Array || Op.getAlong() || Shape.getNumElements() != Lanes ||
          Shape.getElementTypeBitWidth() != 32)
        continue;
      auto Entries = static_cast<int64_t>(Array.getSize());
      if (Entries < FewestEntries || Entries > MostPermutedEntries ||
          !llvm::isPowerOf2_64(Entries))
        continue;
      Emitter E(Op);
      Value Picks = E.resize(E.splat(Op.getIndices()[0], Lanes), 32);
      Value Found =
          E.bitcast(pick(E, Op, Picks, 0, Entries), Shape.getElementType());
      replaceOp(Op, Op.getMask() ? E.select(Op.getMask(), Found, E.zero(Shape))
                                 : Found);
    }
  }
};

} // namespace
} // namespace opkiln
