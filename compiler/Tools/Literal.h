// Tensors as text.
#ifndef OPKILN_COMPILER_TOOLS_LITERAL_H
#define OPKILN_COMPILER_TOOLS_LITERAL_H

#include "compiler/Tools/HostTensor.h"

namespace opkiln {

/// Nested lists of numbers that have no dtype yet.
struct Literal {
  llvm::SmallVector<int64_t> Shape;
  std::vector<Scalar> Elements;
  /// Whether any element was written as a float, or as true or false.
  bool HasReal = false;
  bool HasBool = false;
};

/// JSON, and also NaN and infinities as Python or C spell them.
llvm::Expected<Literal> parseLiteral(llvm::StringRef Text);
std::optional<Scalar> parseNumber(llvm::StringRef Text);
llvm::Expected<HostTensor> toTensor(const Literal &Values, opkiln_dtype DType);

std::string formatScalar(Scalar Value, opkiln_dtype DType);
void printElements(llvm::raw_ostream &Out, const HostTensor &Tensor);

} // namespace opkiln

#endif // OPKILN_COMPILER_TOOLS_LITERAL_H
