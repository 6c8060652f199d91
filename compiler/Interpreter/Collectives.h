// What the collectives and atomics of the tile level compute.
#ifndef OPKILN_COMPILER_INTERPRETER_COLLECTIVES_H
#define OPKILN_COMPILER_INTERPRETER_COLLECTIVES_H

#include "compiler/Interpreter/Memory.h"

namespace opkiln::interpreter {

Bits combine(mlir::arith::AtomicRMWKind Kind, mlir::Type Type, Bits A, Bits B);
Bits reduce(ReduceOp Op, Tensor &Array, int64_t Count);
Bits scan(Tensor &Array, int64_t Count);
void rank(Tensor &Digits, int64_t Count, Tensor &Next, int64_t Bins);

} // namespace opkiln::interpreter

#endif // OPKILN_COMPILER_INTERPRETER_COLLECTIVES_H
