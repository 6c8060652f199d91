// Holds the gradient that a spec names to finite differences.
#ifndef OPKILN_COMPILER_TOOLS_GRADIENTCHECK_H
#define OPKILN_COMPILER_TOOLS_GRADIENTCHECK_H

#include "compiler/Tools/Arguments.h"

namespace opkiln {

/// Runs both operators on the interpreter, on the examples and on generated
/// calls. Gives the number of elements compared, which is never 0.
llvm::Expected<unsigned>
checkGradient(const Spec &Forward, const Gradient &Rule, const Spec &Backward,
              llvm::ArrayRef<Call> Examples, uint64_t NumCases, uint64_t Seed);

} // namespace opkiln

#endif // OPKILN_COMPILER_TOOLS_GRADIENTCHECK_H
