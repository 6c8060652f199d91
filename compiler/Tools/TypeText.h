// The types of tensors as text.
#ifndef OPKILN_COMPILER_TOOLS_TYPETEXT_H
#define OPKILN_COMPILER_TOOLS_TYPETEXT_H

#include "opkiln/opkiln.h"
#include "llvm/Support/Error.h"

namespace opkiln {

constexpr opkiln_type UnknownType = {OPKILN_DTYPE_UNKNOWN, OPKILN_UNKNOWN, {}};

bool isComplete(const opkiln_type &Type);

/// "float32[4,?]", "?[3]", "int32*" (any rank) or "int32[]" (rank 0).
llvm::Expected<opkiln_type> parseType(llvm::StringRef Text);
std::string formatType(const opkiln_type &Type);

} // namespace opkiln

#endif // OPKILN_COMPILER_TOOLS_TYPETEXT_H
