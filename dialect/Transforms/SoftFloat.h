// Exact float operations from integer and basic float instructions, for targets
// that lack them. Each takes scalars or vectors.
#ifndef OPKILN_DIALECT_TRANSFORMS_SOFTFLOAT_H
#define OPKILN_DIALECT_TRANSFORMS_SOFTFLOAT_H

#include "dialect/Transforms/Emitter.h"

namespace opkiln::soft {

/// From f64 to f32, such that a further rounding to a half is as if direct.
mlir::Value narrowToOdd(Emitter &E, mlir::Value Number);

/// Between f32 and the bits of a half, as an i16.
mlir::Value packBFloat16(Emitter &E, mlir::Value Number);
mlir::Value unpackBFloat16(Emitter &E, mlir::Value Half);
mlir::Value packFloat16(Emitter &E, mlir::Value Number);
mlir::Value unpackFloat16(Emitter &E, mlir::Value Half);

mlir::Value floor(Emitter &E, mlir::Value Number);

/// For f32 only.
mlir::Value fma(Emitter &E, mlir::Value A, mlir::Value B, mlir::Value C);

} // namespace opkiln::soft

#endif // OPKILN_DIALECT_TRANSFORMS_SOFTFLOAT_H
