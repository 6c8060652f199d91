// Keeps a spec's text as text in a page.
#ifndef OPKILN_COMPILER_EMIT_MARKDOWN_H
#define OPKILN_COMPILER_EMIT_MARKDOWN_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace opkiln {

/// Its visible words, with one space between them.
std::string toOneLine(llvm::StringRef Text);

/// One line of Markdown that reads as `Text`, whose code stays code.
std::string escapeProse(llvm::StringRef Text);

/// A table's cell that shows `Text` as code.
std::string escapeCode(llvm::StringRef Text);

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_MARKDOWN_H
