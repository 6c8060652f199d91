#include "compiler/CPU/Passes.h"
#include "dialect/Transforms/Emitter.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_EXPANDHIGHPRODUCTS
#include "compiler/CPU/Passes.h.inc"

namespace {

/// The low and the high half of each 64-bit lane.
std::array<Value, 2> splitHalves(Emitter &E, Value Wide) {
  return {E.bitAnd(Wide, UINT32_MAX), E.shr(Wide, 32)};
}

/// The even and the odd lanes multiply where they lie.
Value multiplyWords(Emitter &E, Value A, Value B) {
  auto Words = cast<VectorType>(A.getType());
  int64_t Lanes = Words.getNumElements();
  auto Pairs = VectorType::get(Lanes / 2, E.getI64Type());
  auto [EvenA, OddA] = splitHalves(E, vector::BitCastOp::create(E, Pairs, A));
  auto [EvenB, OddB] = splitHalves(E, vector::BitCastOp::create(E, Pairs, B));
  Value Even = vector::BitCastOp::create(E, Words, E.mul(EvenA, EvenB));
  Value Odd = vector::BitCastOp::create(E, Words, E.mul(OddA, OddB));
  SmallVector<int64_t> HighHalves;
  for (int64_t Lane = 1; Lane < Lanes; Lane += 2)
    HighHalves.append({Lane, Lanes + Lane});
  return vector::ShuffleOp::create(E, Even, Odd, HighHalves);
}

/// Long multiplication of halves, in an order in which no sum overflows.
Value multiplyLongs(Emitter &E, Value A, Value B) {
  auto [LowA, HighA] = splitHalves(E, A);
  auto [LowB, HighB] = splitHalves(E, B);
  Value Lowest = E.shr(E.mul(LowA, LowB), 32);
  auto [Middle, Carry] = splitHalves(E, E.add(Lowest, E.mul(HighA, LowB)));
  Value OtherCarry = E.shr(E.add(Middle, E.mul(LowA, HighB)), 32);
  Value Carries = E.add(Carry, OtherCarry);
  return E.add(Carries, E.mul(HighA, HighB));
}

struct ExpandHighProducts : impl::ExpandHighProductsBase<ExpandHighProducts> {
  void runOnOperation() override {
    for (auto Op : collect<arith::MulUIExtendedOp>(getOperation())) {
      auto Vector = dyn_cast<VectorType>(Op.getHigh().getType());
      if (!Vector)
        continue;
      Emitter E(Op);
      Value A = Op.getLhs(), B = Op.getRhs();
      Value High = Vector.getElementTypeBitWidth() == 32
                       ? multiplyWords(E, A, B)
                       : multiplyLongs(E, A, B);
      replaceOp(Op, {E.mul(A, B), High});
    }
  }
};

} // namespace
} // namespace opkiln
