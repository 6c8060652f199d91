#include "dialect/Transforms/Dividers.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace opkiln {

Divider::Divider(Emitter &E, Value Extent) : Divisor(E.max(Extent, 1)) {
  Shift =
      E.sub(E.i64(64), math::CountLeadingZerosOp::create(E, E.sub(Divisor, 1)));
  Value Power = E.shl(E.integer(E.getIntegerType(128), 1),
                      E.resize(E.add(Shift, 63), 128));
  Factor = E.add(E.resize(E.div(Power, E.resize(Divisor, 128)), 64), 1);
}

std::pair<Value, Value> Divider::divide(Emitter &E, Value Dividend) const {
  Value High =
      arith::MulUIExtendedOp::create(E, E.shl(Dividend, 1), Factor).getHigh();
  Value Quotient = E.shr(High, Shift);
  return {Quotient, E.sub(Dividend, E.mul(Quotient, Divisor))};
}

// No distance reaches Limit, so all larger extents divide it alike.
ShortDivider::ShortDivider(Emitter &E, Value Extent)
    : Extent(Extent), Divisor(E.resize(E.min(E.max(Extent, 1), Limit), 32)),
      Factor(E.div(E.integer(E.getI32Type(), 2 * Limit), Divisor)) {}

std::pair<Value, Value> ShortDivider::advance(Emitter &E, Value Index,
                                              Value Distance) const {
  Value Room = E.resize(E.min(E.sub(Extent, Index), Limit), 32);
  Value Beyond = E.sub(Distance, Room);
  // The reciprocal is rounded down, so the estimate is right or one too low.
  Value Estimate = E.shr(E.mul(Beyond, Factor), llvm::Log2_64(2 * Limit));
  Value Rest = E.sub(Beyond, E.mul(Estimate, Divisor));
  Value IsRight = E.lt(Rest, Divisor);
  Value Wraps = E.select(IsRight, E.add(Estimate, 1), E.add(Estimate, 2));
  Value Wrapped = E.select(IsRight, Rest, E.sub(Rest, Divisor));

  Value Stays = E.lt(Beyond, 0);
  return {E.select(Stays, E.zero(Wraps.getType()), Wraps),
          E.select(Stays, E.add(Index, E.resize(Distance, 64)),
                   E.resize(Wrapped, 64))};
}

} // namespace opkiln
