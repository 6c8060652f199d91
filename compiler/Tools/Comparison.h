// Holds back ends to the interpreter's results.
#ifndef OPKILN_COMPILER_TOOLS_COMPARISON_H
#define OPKILN_COMPILER_TOOLS_COMPARISON_H

#include "compiler/Tools/Backend.h"

namespace opkiln {

/// Runs the call on the interpreter and then on each back end, and fails if any
/// differs in its status, message, random state or any byte of memory. Gives
/// the message that all of them returned, which is empty if the call is valid.
llvm::Expected<std::string> compareBackends(const Spec &Operator,
                                            const opkiln_operator &Descriptor,
                                            llvm::ArrayRef<Backend> Backends,
                                            Call &Arguments, int32_t Threads);

/// Fails at the first element that differs; `Source` is who gave `Wanted`.
llvm::Error compareElements(llvm::StringRef Name, const HostTensor &Found,
                            const HostTensor &Wanted, llvm::StringRef Source);

/// Indented lines that give the call's types, layouts and parameters.
std::string describeCall(const Spec &Operator, const Call &Arguments);

} // namespace opkiln

#endif // OPKILN_COMPILER_TOOLS_COMPARISON_H
