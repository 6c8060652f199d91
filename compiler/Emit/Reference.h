// The manual page of an operator, made from its spec.
#ifndef OPKILN_COMPILER_EMIT_REFERENCE_H
#define OPKILN_COMPILER_EMIT_REFERENCE_H

#include "compiler/Spec/Spec.h"

namespace opkiln {

/// A Markdown page. Of the specs' text, only `code` is read as markup.
std::string writeReference(llvm::ArrayRef<Spec> Operators);

/// The same facts for a terminal.
std::string writePlainReference(const Spec &Operator);

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_REFERENCE_H
