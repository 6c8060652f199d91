#include "compiler/Spec/Parser.h"

#include "compiler/Spec/Limits.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace opkiln::spec {
namespace {

/// Higher binds tighter; 0 for a token that is no binary operator.
int getPrecedence(const Token &Operator) {
  if (Operator.Is != Token::Kind::Symbol)
    return 0;
  return StringSwitch<int>(Operator.Text)
      .Case("||", 1)
      .Case("&&", 2)
      .Cases({"==", "!=", "<", "<=", ">", ">="}, 3)
      .Case("|", 4)
      .Case("^", 5)
      .Case("&", 6)
      .Cases({"<<", ">>"}, 7)
      .Cases({"+", "-"}, 8)
      .Cases({"*", "/", "%"}, 9)
      .Default(0);
}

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

const Token &Parser::take() { return atEnd() ? peek() : Tokens[Next++]; }

bool Parser::accept(StringRef Symbol) {
  bool Found = peek().is(Symbol);
  Next += Found;
  return Found;
}

bool Parser::acceptElse() {
  if (peek().Is == Token::Kind::LineBreak && Tokens[Next + 1].is("else"))
    take();
  return accept("else");
}

void Parser::reject(const Twine &Expected) {
  std::string Found = ("'" + peek().Text + "'").str();
  if (peek().Is == Token::Kind::LineBreak)
    Found = "the end of the line";
  else if (atEnd())
    Found = "the end of the text";
  else if (isKeyword(peek().Text))
    Found = "the keyword " + Found;
  Diag.error(peek().Place, "expected " + Expected + ", but found " + Found);
}

void Parser::expect(StringRef Symbol) {
  if (!accept(Symbol))
    reject("'" + Symbol + "'");
}

void Parser::expectEnd() {
  if (peek().Is == Token::Kind::LineBreak)
    take();
  if (!atEnd())
    reject("the end of the text");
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

void Parser::checkNesting() {
  if (Nesting > MaxNesting)
    Diag.error(peek().Place, "code is nested more than " + Twine(MaxNesting) +
                                 " levels deep");
}

Identifier Parser::parseName() {
  if (peek().Is != Token::Kind::Name)
    reject("a name");
  const Token &Name = take();
  return {Name.Text.str(), Name.Place};
}

SmallVector<Identifier, 1> Parser::parseNames() {
  SmallVector<Identifier, 1> Names = {parseName()};
  while (accept(","))
    Names.push_back(parseName());
  return Names;
}

void Parser::parseList(StringRef Closer, function_ref<void()> ParseElement) {
  while (!peek().is(Closer)) {
    ParseElement();
    if (!accept(","))
      break;
  }
  if (!accept(Closer))
    reject("',' or '" + Closer + "'");
}

Expr &Parser::makeExpr(Expr::Kind Kind, SMLoc Place) {
  return Arena.Exprs.emplace_back(Expr{Kind, Place});
}

const Expr *Parser::parseExpr() {
  SaveAndRestore Nested(Nesting, Nesting + 1);
  checkNesting();
  const Expr *Condition = parseBinary(1);
  if (!peek().is("?"))
    return Condition;
  Expr &Result = makeExpr(Expr::Kind::Conditional, take().Place);
  Result.Operands = {Condition, parseExpr()};
  expect(":");
  Result.Operands.push_back(parseExpr());
  return &Result;
}

const Expr *Parser::parseBinary(int MinPrecedence) {
  const Expr *Left = parseUnary();
  while (getPrecedence(peek()) >= MinPrecedence) {
    const Token &Operator = take();
    Expr &Result = makeExpr(Expr::Kind::Binary, Operator.Place);
    Result.Op = *parseBinaryOp(Operator.Text);
    Result.Operands = {Left, parseBinary(getPrecedence(Operator) + 1)};
    if (isComparison(Result.Op) &&
        getPrecedence(peek()) == getPrecedence(Operator))
      Diag.error(peek().Place, "comparisons do not chain; join them with '&&'");
    Left = &Result;
  }
  return Left;
}

const Expr *Parser::parseUnary() {
  if (!peek().is("-") && !peek().is("!") && !peek().is("~"))
    return parsePostfix();
  Expr &Result = makeExpr(Expr::Kind::Unary, peek().Place);
  Result.Text = take().Text;
  SaveAndRestore Nested(Nesting, Nesting + 1);
  checkNesting();
  Result.Operands = {parseUnary()};
  return &Result;
}

const Expr *Parser::parsePostfix() {
  const Expr *Head = parsePrimary();
  while (peek().is("(") || peek().is("[")) {
    bool IsCall = take().is("(");
    Expr &Result =
        makeExpr(IsCall ? Expr::Kind::Call : Expr::Kind::Index, Head->Place);
    Result.Operands = {Head};
    if (IsCall)
      parseArguments(Result);
    else
      parseList("]", [&] { Result.Operands.push_back(parseExpr()); });
    Head = &Result;
  }
  return Head;
}

void Parser::parseArguments(Expr &Call) {
  parseList(")", [&] {
    if (peek().Is != Token::Kind::Name || !Tokens[Next + 1].is("=")) {
      if (Call.Operands.back()->Is == Expr::Kind::Keyword)
        reject("'name = value' after a named argument");
      return Call.Operands.push_back(parseExpr());
    }
    Expr &Named = makeExpr(Expr::Kind::Keyword, peek().Place);
    Named.Text = take().Text;
    take();
    Named.Operands = {parseExpr()};
    Call.Operands.push_back(&Named);
  });
}

const Expr *Parser::parsePrimary() {
  if (accept("(")) {
    const Expr *Inner = parseExpr();
    expect(")");
    return Inner;
  }
  if (peek().is("[")) {
    Expr &Shape = makeExpr(Expr::Kind::Shape, take().Place);
    parseList("]", [&] { Shape.Operands.push_back(parseExpr()); });
    return &Shape;
  }
  if (peek().is("fn")) {
    Expr &Closure = makeExpr(Expr::Kind::Closure, take().Place);
    Closure.Function =
        &Arena.Closures.emplace_back(parseFunction({"fn", Closure.Place}));
    return &Closure;
  }
  const Token &First = peek();
  Expr &Result = makeExpr(Expr::Kind::Number, First.Place);
  Result.Text = First.Text;
  if (First.Is == Token::Kind::Name) {
    Result.Is = Expr::Kind::Name;
  } else if (First.is("true") || First.is("false")) {
    Result.Is = Expr::Kind::Bool;
  } else if (First.Is == Token::Kind::String) {
    Result.Is = Expr::Kind::String;
    Result.Text = unquote(First.Text);
  } else if (First.Is != Token::Kind::Number) {
    reject("an expression");
  } else if (Error Problem =
                 Literal::parse(First.Text).moveInto(Result.Number)) {
    Diag.error(First.Place, toString(std::move(Problem)));
  }
  take();
  return &Result;
}

SmallVector<const Expr *, 1> Parser::parseExprs() {
  SmallVector<const Expr *, 1> Result = {parseExpr()};
  while (accept(","))
    Result.push_back(parseExpr());
  return Result;
}

void Parser::parseCondition(Constraint &Result) {
  size_t First = Next;
  Result.Condition = parseExpr();
  for (size_t I = First; I < Next; ++I) {
    if (I > First && Tokens[I - 1].Text.end() != Tokens[I].Text.begin())
      Result.Rule += ' ';
    Result.Rule += Tokens[I].Text;
  }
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

ShapeRule Parser::parseShapeRule() {
  ShapeRule Result{parseName()};
  expect("[");
  parseList("]",
            [&] { Result.Dimensions.push_back({parseExpr(), accept("...")}); });
  expectEnd();
  return Result;
}

Constraint Parser::parseRule() {
  Constraint Result;
  parseCondition(Result);
  expectEnd();
  return Result;
}

} // namespace opkiln::spec
