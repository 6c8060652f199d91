// The forms in which a user gives an input tensor.
#ifndef OPKILN_COMPILER_TOOLS_INPUT_H
#define OPKILN_COMPILER_TOOLS_INPUT_H

#include "compiler/Spec/Spec.h"
#include "compiler/Tools/Literal.h"

namespace opkiln {

/// A literal waits for inference to say what dtypes it may have.
using Input = std::variant<Literal, HostTensor>;

/// `Text` is a literal, an .npy file, or a type to fill with random values.
llvm::Expected<Input> readInput(llvm::StringRef Text, size_t Seed);

opkiln_type getKnownType(const Input &Given);

/// Gives each literal a dtype, where inference has not.
void chooseDTypes(const Spec &Operator, llvm::ArrayRef<Input> Inputs,
                  llvm::MutableArrayRef<opkiln_type> Types);

} // namespace opkiln

#endif // OPKILN_COMPILER_TOOLS_INPUT_H
