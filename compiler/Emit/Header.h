// The C header of a generated library.
#ifndef OPKILN_COMPILER_EMIT_HEADER_H
#define OPKILN_COMPILER_EMIT_HEADER_H

#include "compiler/Emit/Names.h"

namespace opkiln {

llvm::Expected<std::string> writeHeader(llvm::ArrayRef<Spec> Operators,
                                        const Names &Naming);

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_HEADER_H
