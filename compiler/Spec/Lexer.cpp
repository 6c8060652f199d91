#include "compiler/Spec/Lexer.h"

#include "llvm/Support/ConvertUTF.h"

using namespace llvm;

namespace opkiln::spec {
namespace {

/// Longest first.
constexpr auto Punctuation = std::to_array<StringLiteral>(
    {"...", "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
     "+=",  "-=",  "*=",  "/=", "%=", "&=", "|=", "^=", "+",  "-",  "*",
     "/",   "%",   "&",   "|",  "^",  "~",  "!",  "<",  ">",  "=",  "?",
     ":",   ",",   ";",   "(",  ")",  "[",  "]",  "{",  "}"});

bool isNameLetter(char C) { return isAlnum(C) || C == '_'; }

/// Takes trailing letters too, so that `1.5f` is reported as one bad number.
size_t measureNumber(StringRef Text) {
  char Exponent = Text.starts_with_insensitive("0x") ? 'p' : 'e';
  size_t Size = 1;
  for (; Size < Text.size(); ++Size) {
    char C = Text[Size];
    bool IsSign = (C == '-' || C == '+') && toLower(Text[Size - 1]) == Exponent;
    if (!isNameLetter(C) && C != '.' && !IsSign)
      break;
  }
  return Size;
}

/// 0 if the line ends first.
size_t measureString(StringRef Text) {
  Text = Text.take_front(Text.find_first_of("\r\n"));
  for (size_t I = 1; I < Text.size(); I += Text[I] == '\\' ? 2 : 1)
    if (Text[I] == Text.front())
      return I + 1;
  return 0;
}

/// A token of size 0 stands for an error.
std::pair<Token::Kind, size_t> measure(StringRef Text) {
  char First = Text.front();
  if (First == '\n' || First == '\r')
    return {Token::Kind::LineBreak, 1};
  if (isDigit(First) || (First == '.' && Text.size() > 1 && isDigit(Text[1])))
    return {Token::Kind::Number, measureNumber(Text)};
  if (First == '"' || First == '\'')
    return {Token::Kind::String, measureString(Text)};
  if (StringRef Word = Text.take_while(isNameLetter); !Word.empty())
    return {isKeyword(Word) ? Token::Kind::Symbol : Token::Kind::Name,
            Word.size()};
  for (StringRef Symbol : Punctuation)
    if (Text.starts_with(Symbol))
      return {Token::Kind::Symbol, Symbol.size()};
  return {Token::Kind::Symbol, 0};
}

bool needsOperand(const Token &Last) {
  return Last.Is == Token::Kind::Symbol && !isKeyword(Last.Text) &&
         !Last.is(")") && !Last.is("]") && !Last.is("}");
}

std::string describeCharacter(StringRef Text) {
  const UTF8 *Cursor = Text.bytes_begin();
  UTF32 Code = 0;
  convertUTF8Sequence(&Cursor, Text.bytes_end(), &Code, strictConversion);
  if (isPrint(Text.front()))
    return ("'" + Text.take_front() + "'").str();
  return "U+" +
         utohexstr(Code, /*LowerCase=*/false, /*Width=*/Code >> 16 ? 0 : 4);
}

} // namespace

bool isIdentifier(StringRef Text) {
  return !Text.empty() && !isDigit(Text.front()) && all_of(Text, isNameLetter);
}

bool isKeyword(StringRef Text) {
  return is_contained<StringRef>(
      {"break",  "const",   "else",   "false", "fn",   "for",      "if",
       "import", "in",      "kernel", "let",   "loop", "parallel", "require",
       "return", "scratch", "temp",   "true",  "var",  "while"},
      Text);
}

std::string replaceNames(StringRef Code,
                         const StringMap<std::string> &Replacements) {
  std::string Replaced;
  while (!Code.empty()) {
    StringRef Text = Code.take_front(std::max<size_t>(measure(Code).second, 1));
    Code = Code.drop_front(Text.size());
    auto Found = Replacements.find(Text);
    Replaced += Found == Replacements.end() ? Text : Found->second;
  }
  return Replaced;
}

std::string unquote(StringRef Text) {
  std::string Content;
  for (size_t I = 1; I + 1 < Text.size(); ++I)
    Content += Text[I] == '\\' ? Text[++I] : Text[I];
  return Content;
}

std::vector<Token> tokenize(const SourceText &Source, Diagnostics &Diag) {
  std::vector<Token> Tokens;
  // Braces bring statements back, for a closure among arguments.
  std::string Open = "{";
  StringRef Rest = Source.Text;
  while (!(Rest = Rest.ltrim(" \t")).empty()) {
    if (Rest.starts_with("//")) {
      Rest = Rest.substr(Rest.find_first_of("\r\n"));
      continue;
    }
    auto [Kind, Size] = measure(Rest);
    Token Next{Kind, Rest.take_front(Size),
               Source.Places[Source.Text.size() - Rest.size()]};
    if (Size == 0) {
      Diag.error(Next.Place,
                 Kind == Token::Kind::String
                     ? "this string does not end on its line"
                     : "unexpected character " + describeCharacter(Rest));
      break;
    }
    Rest = Rest.drop_front(Size);
    if (Next.is("(") || Next.is("[") || Next.is("{"))
      Open += Next.Text;
    else if ((Next.is(")") || Next.is("]") || Next.is("}")) && Open.size() > 1)
      Open.pop_back();
    if (Kind == Token::Kind::LineBreak &&
        (Open.back() != '{' || Tokens.empty() || needsOperand(Tokens.back()) ||
         Tokens.back().Is == Token::Kind::LineBreak))
      continue;
    Tokens.push_back(Next);
  }
  Tokens.push_back({Token::Kind::End, "", Source.Places.back()});
  return Tokens;
}

} // namespace opkiln::spec
