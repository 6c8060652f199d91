// The typed C++ header of a generated library.
#ifndef OPKILN_COMPILER_EMIT_CPPHEADER_H
#define OPKILN_COMPILER_EMIT_CPPHEADER_H

#include "compiler/Emit/Names.h"

namespace opkiln {

/// It stands alone, and does not include the C header.
llvm::Expected<std::string> writeCppHeader(llvm::ArrayRef<Spec> Operators,
                                           const Names &Naming);

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_CPPHEADER_H
