#include "compiler/Interpreter/Collectives.h"

using namespace mlir;

namespace opkiln::interpreter {

Bits combine(arith::AtomicRMWKind Kind, Type Type, Bits A, Bits B) {
  using enum arith::AtomicRMWKind;
  APInt Left(Type.getIntOrFloatBitWidth(), A);
  APInt Right(Type.getIntOrFloatBitWidth(), B);
  if (auto Real = dyn_cast<FloatType>(Type)) {
    APFloat X(Real.getFloatSemantics(), Left);
    APFloat Y(Real.getFloatSemantics(), Right);
    APFloat Result = Kind == minimumf   ? llvm::minimum(X, Y)
                     : Kind == maximumf ? llvm::maximum(X, Y)
                                        : X + Y;
    return Result.bitcastToAPInt().getZExtValue();
  }
  switch (Kind) {
  case mins:
    return Left.slt(Right) ? A : B;
  case maxs:
    return Left.sgt(Right) ? A : B;
  case minu:
    return std::min(A, B);
  case maxu:
    return std::max(A, B);
  default:
    return (Left + Right).getZExtValue();
  }
}

Bits reduce(ReduceOp Op, Tensor &Array, int64_t Count) {
  TypedAttr Neutral = Op.getIdentity();
  Bits Identity = (isa<FloatAttr>(Neutral)
                       ? cast<FloatAttr>(Neutral).getValue().bitcastToAPInt()
                       : cast<IntegerAttr>(Neutral).getValue())
                      .getZExtValue();
  std::vector<Bits> Numbers(llvm::bit_ceil<uint64_t>(Count), Identity);
  for (int64_t I = 0; I < Count; ++I)
    Numbers[I] = Array.load(I);
  for (size_t Half = Numbers.size() / 2; Half > 0; Half /= 2)
    for (size_t I = 0; I < Half; ++I)
      Numbers[I] =
          combine(Op.getKind(), Op.getType(), Numbers[I], Numbers[I + Half]);
  return combine(Op.getKind(), Op.getType(), Numbers[0], Identity);
}

// A store wraps its value.
Bits scan(Tensor &Array, int64_t Count) {
  for (int64_t I = 1; I < Count; ++I)
    Array.store(Array.load(I - 1) + Array.load(I), I);
  return Count > 0 ? Array.load(Count - 1) : 0;
}

void rank(Tensor &Digits, int64_t Count, Tensor &Next, int64_t Bins) {
  for (int64_t I = 0; I < Count; ++I) {
    auto Bin = static_cast<int64_t>(Digits.load(I) % Bins);
    Digits.store(Next.load(Bin), I);
    Next.store(Next.load(Bin) + 1, Bin);
  }
}

} // namespace opkiln::interpreter
