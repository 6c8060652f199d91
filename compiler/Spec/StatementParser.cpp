// Parses statements, and the bodies and modules that they make up.
#include "compiler/Spec/Parser.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace opkiln::spec {
namespace {

std::optional<Stmt::Kind> getStatementKind(const Token &First) {
  return StringSwitch<std::optional<Stmt::Kind>>(First.Text)
      .Case("let", Stmt::Kind::Let)
      .Case("var", Stmt::Kind::Var)
      .Case("if", Stmt::Kind::If)
      .Case("while", Stmt::Kind::While)
      .Case("loop", Stmt::Kind::Loop)
      .Case("for", Stmt::Kind::For)
      .Case("kernel", Stmt::Kind::Kernel)
      .Case("parallel", Stmt::Kind::Parallel)
      .Case("break", Stmt::Kind::Break)
      .Case("return", Stmt::Kind::Return)
      .Case("require", Stmt::Kind::Require)
      .Case("temp", Stmt::Kind::Temp)
      .Case("scratch", Stmt::Kind::Scratch)
      .Default(std::nullopt);
}

bool endsStatement(const Token &Next) {
  return Next.Is == Token::Kind::LineBreak || Next.Is == Token::Kind::End ||
         Next.is(";") || Next.is("}");
}

} // namespace

bool Parser::acceptElse() {
  if (peek().Is == Token::Kind::LineBreak && Tokens[Next + 1].is("else"))
    take();
  return accept("else");
}

void Parser::skipSeparators() {
  while (peek().Is == Token::Kind::LineBreak || peek().is(";"))
    take();
}

void Parser::endStatement() {
  if (!endsStatement(peek()))
    reject("the end of the statement");
  skipSeparators();
}

Statements Parser::parseStatements() {
  Statements Result;
  skipSeparators();
  while (!atEnd() && !peek().is("}")) {
    Result.push_back(parseStatement());
    endStatement();
  }
  return Result;
}

Statements Parser::parseBlock() {
  SMLoc Opener = peek().Place;
  expect("{");
  Statements Result = parseStatements();
  if (!accept("}"))
    Diag.error(Opener, "this '{' is never closed");
  return Result;
}

const Stmt *Parser::parseStatement() {
  SaveAndRestore Nested(Nesting, Nesting + 1);
  checkNesting();
  Stmt &Result = Arena.Stmts.emplace_back();
  Result.Place = peek().Place;
  std::optional<Stmt::Kind> Kind = getStatementKind(peek());
  if (!Kind) {
    parseAssignmentOrCall(Result);
    return &Result;
  }
  take();
  switch (Result.Is = *Kind) {
  case Stmt::Kind::Let:
  case Stmt::Kind::Var:
    Result.Names = parseNames();
    expect("=");
    Result.Values = parseExprs();
    break;
  case Stmt::Kind::If:
    parseIf(Result);
    break;
  case Stmt::Kind::Kernel:
    Result.Names = parseNames();
    expect("in");
    Result.Values = parseExprs();
    Result.Body = parseBlock();
    break;
  case Stmt::Kind::For:
  case Stmt::Kind::Parallel:
    Result.Names = {parseName()};
    expect("in");
    [[fallthrough]];
  case Stmt::Kind::While:
    Result.Values = {parseExpr()};
    [[fallthrough]];
  case Stmt::Kind::Loop:
    Result.Body = parseBlock();
    break;
  case Stmt::Kind::Return:
    if (!endsStatement(peek()))
      Result.Values = parseExprs();
    break;
  case Stmt::Kind::Require:
    parseRequire(Result.Required);
    break;
  case Stmt::Kind::Temp:
  case Stmt::Kind::Scratch:
    parseArray(Result);
    break;
  default:
    break;
  }
  return &Result;
}

void Parser::parseIf(Stmt &Result) {
  Result.Values = {parseExpr()};
  Result.Body = parseBlock();
  if (acceptElse())
    Result.Else = peek().is("if") ? Statements{parseStatement()} : parseBlock();
}

void Parser::parseRequire(Constraint &Result) {
  Result.Name = parseName();
  expect(":");
  parseCondition(Result);
  if (!acceptElse())
    return;
  if (peek().Is == Token::Kind::LineBreak)
    take();
  if (peek().Is != Token::Kind::String)
    reject("a message in quotes");
  const Token &Message = take();
  Result.Message = Identifier{unquote(Message.Text), Message.Place};
  Result.IsLocal = true;
}

void Parser::parseArray(Stmt &Result) {
  Result.Names = {parseName()};
  expect(":");
  Result.Values = {parsePostfix()};
  if (Result.Values[0]->Is != Expr::Kind::Index)
    reject("'[' and the extents");
}

void Parser::parseAssignmentOrCall(Stmt &Result) {
  if (peek().is("fn") || peek().is("const") || peek().is("import"))
    return Diag.error(peek().Place,
                      "'" + peek().Text + "' belongs at the top of a module");
  SmallVector<const Expr *, 1> Left = parseExprs();
  if (Left.size() == 1 && Left[0]->Is == Expr::Kind::Call &&
      endsStatement(peek())) {
    Result.Values = Left;
    return;
  }
  Result.Is = Stmt::Kind::Assign;
  Result.Targets = Left;
  if (StringRef Operator = peek().Text;
      !peek().is("=") && Operator.consume_back("="))
    Result.Combine = parseBinaryOp(Operator);
  if (Result.Combine)
    take();
  else
    expect("=");
  for (const Expr *Target : Left)
    if (Target->Is != Expr::Kind::Name && Target->Is != Expr::Kind::Index)
      Diag.error(Target->Place, "only variables and elements can be assigned");
  if (peek().is("{"))
    Result.Body = parseBlock();
  else
    Result.Values = parseExprs();
}

Definition Parser::parseFunction(Identifier Name) {
  Definition Result{std::move(Name)};
  expect("(");
  parseList(")", [&] {
    Result.Parameters.push_back({parseName()});
    if (accept(":"))
      Result.Parameters.back().Type = parseName();
  });
  Result.Body = parseBlock();
  return Result;
}

ModuleSyntax Parser::parseModule() {
  ModuleSyntax Result;
  for (skipSeparators(); !atEnd(); endStatement()) {
    if (accept("import")) {
      Result.Imports.push_back(parseName());
    } else if (accept("fn")) {
      Result.Definitions.push_back(parseFunction(parseName()));
    } else if (accept("const")) {
      Result.Definitions.push_back({parseName()});
      expect("=");
      Result.Definitions.back().Value = parseExpr();
    } else {
      reject("'import', 'const' or 'fn'");
    }
  }
  return Result;
}

Statements Parser::parseBody() {
  Statements Result = parseStatements();
  if (!atEnd())
    reject("a statement");
  return Result;
}

} // namespace opkiln::spec
