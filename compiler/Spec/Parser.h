// A recursive-descent parser for one piece of source text.
#ifndef OPKILN_COMPILER_SPEC_PARSER_H
#define OPKILN_COMPILER_SPEC_PARSER_H

#include "compiler/Spec/Ast.h"
#include "compiler/Spec/Lexer.h"

namespace opkiln::spec {

class Parser {
public:
  Parser(const SourceText &Source, SyntaxArena &Arena, Diagnostics &Diag)
      : Tokens(tokenize(Source, Diag)), Arena(Arena), Diag(Diag) {}

  /// Each of these reads the whole text.
  ModuleSyntax parseModule();
  Statements parseBody();
  ShapeRule parseShapeRule();
  /// Leaves the name and the message empty.
  Constraint parseRule();

private:
  /// After an error this is the end, so that every loop stops.
  const Token &peek() const {
    return Diag.failed() ? Tokens.back() : Tokens[Next];
  }
  bool atEnd() const { return peek().Is == Token::Kind::End; }
  const Token &take();
  bool accept(StringRef Symbol);
  void expect(StringRef Symbol);
  void expectEnd();
  void reject(const Twine &Expected);
  void checkNesting();
  void checkLength(size_t Length);
  Identifier parseName();
  SmallVector<Identifier, 1> parseNames();
  void parseList(StringRef Closer, llvm::function_ref<void()> ParseElement);

  Expr &makeExpr(Expr::Kind Kind, SMLoc Place);
  const Expr *parseExpr();
  const Expr *parseBinary(int MinPrecedence);
  const Expr *parseUnary();
  const Expr *parsePostfix();
  void parseArguments(Expr &Call);
  const Expr *parsePrimary();
  SmallVector<const Expr *, 1> parseExprs();
  void parseCondition(Constraint &Result);

  // StatementParser.cpp
  bool acceptElse();
  void skipSeparators();
  void endStatement();
  Statements parseStatements();
  Statements parseBlock();
  const Stmt *parseStatement();
  void parseIf(Stmt &Result);
  void parseRequire(Constraint &Result);
  void parseArray(Stmt &Result);
  void parseAssignmentOrCall(Stmt &Result);
  Definition parseFunction(Identifier Name);

  std::vector<Token> Tokens;
  size_t Next = 0;
  unsigned Nesting = 0;
  SyntaxArena &Arena;
  Diagnostics &Diag;
};

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_PARSER_H
