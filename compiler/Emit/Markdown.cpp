#include "compiler/Emit/Markdown.h"

#include "compiler/Emit/Signature.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace opkiln {
namespace {

/// The length of the `code` that starts the text, or 0. It is safe to keep only
/// if it can neither join a neighbour nor split a table's cell.
size_t measureCode(StringRef Text) {
  size_t End = Text.find_first_of("`|", 1);
  bool IsCode = Text.starts_with("`") && End != StringRef::npos && End > 1 &&
                Text[End] == '`' && !Text.substr(End + 1).starts_with("`");
  return IsCode ? End + 1 : 0;
}

} // namespace

std::string toOneLine(StringRef Text) {
  SmallVector<StringRef> Words;
  std::string Visible = toVisibleText(Text);
  SplitString(Visible, Words);
  return join(Words, " ");
}

std::string escapeProse(StringRef Text) {
  std::string Line = toOneLine(Text), Escaped;
  // After nothing but digits, these would begin a list, a heading or a quote.
  size_t Marker = Line.find_first_not_of("0123456789");
  for (size_t Index = 0; Index < Line.size();) {
    size_t Code = measureCode(StringRef(Line).substr(Index));
    if (!Code &&
        (StringRef("\\`*_[]<&|~$").contains(Line[Index]) ||
         (Index == Marker && StringRef("#+-.)>").contains(Line[Index]))))
      Escaped += '\\';
    size_t Length = std::max<size_t>(Code, 1);
    Escaped.append(Line, Index, Length);
    Index += Length;
  }
  return Escaped;
}

std::string escapeCode(StringRef Text) {
  std::string Line = toOneLine(Text);
  if (Line.empty() || StringRef(Line).contains('`'))
    return escapeProse(Line);
  return "`" + join(split(Line, '|'), "\\|") + "`";
}

} // namespace opkiln
