// What the ops of `arith` and `math` compute.
#ifndef OPKILN_COMPILER_INTERPRETER_ARITHMETIC_H
#define OPKILN_COMPILER_INTERPRETER_ARITHMETIC_H

#include "mlir/IR/Value.h"

#include <functional>

namespace opkiln::interpreter {

/// A scalar of any type. The bits above its width are 0.
using Bits = uint64_t;

/// Takes an op's operands in order, padded with zeros to `MaxOperands`.
using Formula = std::function<Bits(const Bits *Operands)>;
constexpr unsigned MaxOperands = 3;

/// An op that the interpreter does not know is a fatal error.
Formula getFormula(mlir::OpResult Result);

/// Floats round to nearest, integers wrap, and a float becomes an integer by
/// truncating and saturating. `IsSigned` says how integers are read.
Bits convert(Bits Value, mlir::Type From, mlir::Type To, bool IsSigned);

} // namespace opkiln::interpreter

#endif // OPKILN_COMPILER_INTERPRETER_ARITHMETIC_H
