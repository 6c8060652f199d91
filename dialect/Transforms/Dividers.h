// Division by a host value without a divide instruction, which GPUs and vector
// units lack. Both multiply by a reciprocal, as Granlund and Montgomery do.
#ifndef OPKILN_DIALECT_TRANSFORMS_DIVIDERS_H
#define OPKILN_DIALECT_TRANSFORMS_DIVIDERS_H

#include "dialect/Transforms/Emitter.h"

namespace opkiln {

/// Exact for dividends under 2^63.
class Divider {
public:
  Divider(Emitter &E, mlir::Value Extent);

  /// The quotient and the remainder.
  std::pair<mlir::Value, mlir::Value> divide(Emitter &E,
                                             mlir::Value Dividend) const;

private:
  mlir::Value Divisor, Shift, Factor;
};

/// Moves an index by a short distance, in 32-bit arithmetic.
class ShortDivider {
public:
  static constexpr int64_t Limit = 1 << 15;

  ShortDivider(Emitter &E, mlir::Value Extent);

  /// For an `i32` distance under `Limit`: how often the index wraps around the
  /// extent, as an `i32`, and where it lands.
  std::pair<mlir::Value, mlir::Value> advance(Emitter &E, mlir::Value Index,
                                              mlir::Value Distance) const;

private:
  mlir::Value Extent, Divisor, Factor;
};

} // namespace opkiln

#endif // OPKILN_DIALECT_TRANSFORMS_DIVIDERS_H
