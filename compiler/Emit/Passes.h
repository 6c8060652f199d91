// The passes that make an operator's host code.
#ifndef OPKILN_COMPILER_EMIT_PASSES_H
#define OPKILN_COMPILER_EMIT_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace opkiln {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/Emit/Passes.h.inc"

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_PASSES_H
