// Splits rules, bodies and modules into tokens.
#ifndef OPKILN_COMPILER_SPEC_LEXER_H
#define OPKILN_COMPILER_SPEC_LEXER_H

#include "compiler/Spec/Diagnostics.h"
#include "llvm/ADT/StringMap.h"

namespace opkiln::spec {

struct Token {
  /// A symbol is a keyword or punctuation.
  enum class Kind : uint8_t { Name, Number, String, Symbol, LineBreak, End };

  Kind Is = Kind::End;
  /// As written, with the quotes of a string.
  StringRef Text;
  SMLoc Place;

  bool is(StringRef Symbol) const {
    return Is == Kind::Symbol && Text == Symbol;
  }
};

/// The tokens point into `Source`, and the last is `End`. Line breaks that do
/// not end a statement are left out.
std::vector<Token> tokenize(const SourceText &Source, Diagnostics &Diag);

bool isIdentifier(StringRef Text);
bool isKeyword(StringRef Text);

/// Replaces each name that is a key.
std::string replaceNames(StringRef Code,
                         const llvm::StringMap<std::string> &Replacements);

/// The content of a string token.
std::string unquote(StringRef Text);

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_LEXER_H
