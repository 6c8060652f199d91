// Leaves out the code for dtypes that a library's user does not need.
#ifndef OPKILN_COMPILER_EMIT_TRIM_H
#define OPKILN_COMPILER_EMIT_TRIM_H

#include "compiler/Spec/Spec.h"

namespace opkiln {

/// A type variable that allows some of `Wanted` keeps only those, and the dtype
/// in which a count or a scalar is passed. Other variables keep all of theirs.
/// Inference is unchanged, and a call with a trimmed dtype finds no variant.
void trimDTypes(Spec &Operator, opkiln_dtype_set Wanted);

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_TRIM_H
