// The values of an operator's parameters, and their text.
#ifndef OPKILN_COMPILER_TOOLS_PARAMS_H
#define OPKILN_COMPILER_TOOLS_PARAMS_H

#include "compiler/Emit/Signature.h"

namespace opkiln {

/// Reads parameter `Index` as the runtime reads an attribute.
llvm::Expected<ParamValue> parseParam(const opkiln_operator &Descriptor,
                                      size_t Index, const std::string &Text);

/// What a call passes when it is given nothing.
ParamValue getDefault(const Param &P);

/// Shapes point into `Values`.
std::vector<opkiln_value> toABI(const Spec &Operator,
                                llvm::ArrayRef<ParamValue> Values);

} // namespace opkiln

#endif // OPKILN_COMPILER_TOOLS_PARAMS_H
