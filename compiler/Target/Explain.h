// What fusion made of an operator, for its author.
#ifndef OPKILN_COMPILER_TARGET_EXPLAIN_H
#define OPKILN_COMPILER_TARGET_EXPLAIN_H

#include "compiler/Spec/Spec.h"

namespace opkiln {

/// Lists the kernels and the workspace, and why each kernel stayed apart from
/// the one before. Variants that fare alike are listed once.
llvm::Expected<std::string> explain(const Spec &Operator);

} // namespace opkiln

#endif // OPKILN_COMPILER_TARGET_EXPLAIN_H
