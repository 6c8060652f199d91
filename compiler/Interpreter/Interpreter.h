// The reference for what the dialect means: one element at a time, no passes.
#ifndef OPKILN_COMPILER_INTERPRETER_INTERPRETER_H
#define OPKILN_COMPILER_INTERPRETER_INTERPRETER_H

#include "compiler/Spec/Spec.h"
#include "dialect/IR/Ops.h"

namespace opkiln {

/// Runs a variant, as the front end built it, on a host frame that the runtime
/// has filled. Failed checks go to the frame's record. Temporaries are the
/// interpreter's own, so it needs no workspace. The spec says which extents
/// bound each tensor: an access outside them is a fatal error.
void interpret(const Spec &Signature, OperatorOp Variant,
               const uint64_t *Frame);

} // namespace opkiln

#endif // OPKILN_COMPILER_INTERPRETER_INTERPRETER_H
