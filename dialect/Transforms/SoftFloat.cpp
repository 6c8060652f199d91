#include "dialect/Transforms/SoftFloat.h"

#include <cmath>

using namespace mlir;

namespace opkiln::soft {
namespace {

using Order = arith::CmpFPredicate;

constexpr int64_t Magnitude32 = 0x7FFFFFFF;
constexpr int64_t Infinity32 = 0x7F800000;
/// How many more fraction bits f32 has than f16, and how much more bias.
constexpr int64_t ExtraFraction = 13;
constexpr int64_t ExtraBias = 112;

unsigned widthOf(Value Number) {
  return getElementTypeOrSelf(Number).getIntOrFloatBitWidth();
}

Value bitsOf(Emitter &E, Value Number) {
  return E.bitcast(Number, E.getIntegerType(widthOf(Number)));
}

Value signOf(Emitter &E, Value Number) {
  return E.bitAnd(bitsOf(E, Number), INT64_MIN >> (64 - widthOf(Number)));
}

Value magnitudeOf(Emitter &E, Value Number) {
  return E.bitcast(E.bitXor(bitsOf(E, Number), signOf(E, Number)),
                   getElementTypeOrSelf(Number));
}

Value compare(Emitter &E, Order Predicate, Value A, Value B) {
  return arith::CmpFOp::create(E, Predicate, A, B);
}

Value plus(Emitter &E, Value A, Value B) {
  return arith::AddFOp::create(E, A, B);
}

Value minus(Emitter &E, Value A, Value B) {
  return arith::SubFOp::create(E, A, B);
}

Value widen(Emitter &E, Value Number) {
  return arith::ExtFOp::create(E, shapedLike(Number.getType(), E.getF64Type()),
                               Number);
}

Value narrow(Emitter &E, Value Number) {
  return arith::TruncFOp::create(
      E, shapedLike(Number.getType(), E.getF32Type()), Number);
}

/// Of the two floats around an inexact result, takes the one with an odd last
/// bit. A later rounding to fewer bits then meets no false tie.
Value roundToOdd(Emitter &E, Value Nearest, Value IsInexact, Value IsTooLarge) {
  Value Bits = bitsOf(E, Nearest);
  Value Odd = E.bitOr(E.select(IsTooLarge, E.sub(Bits, 1), Bits), 1);
  return E.bitcast(E.select(IsInexact, Odd, Bits),
                   getElementTypeOrSelf(Nearest));
}

/// Drops the low `Count` bits, rounding to nearest even.
Value roundOff(Emitter &E, Value Bits, int64_t Count) {
  Value Bias = E.add(E.bitAnd(E.shr(Bits, Count), 1), (1 << (Count - 1)) - 1);
  return E.shr(E.add(Bits, Bias), Count);
}

} // namespace

Value narrowToOdd(Emitter &E, Value Number) {
  Value Nearest = narrow(E, Number);
  Value Back = widen(E, Nearest);
  return roundToOdd(
      E, Nearest, compare(E, Order::ONE, Back, Number),
      compare(E, Order::OGT, magnitudeOf(E, Back), magnitudeOf(E, Number)));
}

Value packBFloat16(Emitter &E, Value Number) {
  Value Rounded = roundOff(E, bitsOf(E, Number), 16);
  return E.resize(
      E.select(compare(E, Order::ORD, Number, Number), Rounded, 0x7FC0), 16);
}

Value unpackBFloat16(Emitter &E, Value Half) {
  return E.bitcast(E.shl(E.resize(Half, 32), 16), E.getF32Type());
}

Value packFloat16(Emitter &E, Value Number) {
  constexpr int64_t LeastNormal = (ExtraBias + 1) << 23;
  constexpr int64_t LeastInfinite = (ExtraBias + 31) << 23;
  Value Bits = E.bitAnd(bitsOf(E, Number), Magnitude32);
  Value Normal = roundOff(E, E.sub(Bits, ExtraBias << 23), ExtraFraction);
  // Beside 0.5, the last place of an f32 is that of a subnormal f16.
  Value Anchor = E.real(Number.getType(), 0.5);
  Value Subnormal = E.sub(bitsOf(E, plus(E, magnitudeOf(E, Number), Anchor)),
                          bitsOf(E, Anchor));
  Value Special = E.select(E.gt(Bits, Infinity32),
                           E.integer(Bits.getType(), 0x7E00), 0x7C00);
  Value Finite = E.select(E.lt(Bits, LeastNormal), Subnormal, Normal);
  Value Half = E.select(E.lt(Bits, LeastInfinite), Finite, Special);
  return E.resize(E.bitOr(Half, E.shr(signOf(E, Number), 16)), 16);
}

Value unpackFloat16(Emitter &E, Value Half) {
  Value Wide = E.resize(Half, 32);
  Value Magnitude = E.bitAnd(Wide, 0x7FFF);
  Value Shifted = E.shl(Magnitude, ExtraFraction);
  Value Small = E.bitcast(Shifted, E.getF32Type());
  Value Finite = arith::MulFOp::create(
      E, Small, E.real(Small.getType(), std::ldexp(1.0, ExtraBias)));
  Value Bits = E.select(E.lt(Magnitude, 0x7C00), bitsOf(E, Finite),
                        E.bitOr(Shifted, Infinity32));
  return E.bitcast(E.bitOr(Bits, E.shl(E.bitAnd(Wide, 0x8000), 16)),
                   E.getF32Type());
}

Value floor(Emitter &E, Value Number) {
  // From here up every float is an integer, so adding it drops a fraction.
  Value Integral =
      E.real(Number.getType(), widthOf(Number) == 32 ? 0x1p23 : 0x1p52);
  Value Magnitude = magnitudeOf(E, Number);
  Value Rounded = minus(E, plus(E, Magnitude, Integral), Integral);
  Value Nearest = E.bitcast(E.bitOr(bitsOf(E, Rounded), signOf(E, Number)),
                            getElementTypeOrSelf(Number));
  Value Below =
      E.select(compare(E, Order::OGT, Nearest, Number),
               minus(E, Nearest, E.real(Number.getType(), 1)), Nearest);
  return E.select(compare(E, Order::OLT, Magnitude, Integral), Below, Number);
}

Value fma(Emitter &E, Value A, Value B, Value C) {
  // The product is exact in f64, and Knuth's two-sum gives the sum's error.
  Value Left = widen(E, A);
  Value Product = arith::MulFOp::create(E, Left, widen(E, B));
  Value Addend = widen(E, C);
  Value Sum = plus(E, Product, Addend);
  Value Taken = minus(E, Sum, Product);
  Value ProductError = minus(E, Product, minus(E, Sum, Taken));
  Value Error = plus(E, ProductError, minus(E, Addend, Taken));

  Value Zero = E.zero(Sum.getType());
  Value IsInexact = compare(E, Order::ONE, Error, Zero);
  Value IsTooLarge =
      compare(E, Order::OLT, arith::MulFOp::create(E, Error, Sum), Zero);
  return narrow(E, roundToOdd(E, Sum, IsInexact, IsTooLarge));
}

} // namespace opkiln::soft
