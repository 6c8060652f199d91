// Parses expressions, and the rules that are made of them.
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

} // namespace

const Token &Parser::take() { return atEnd() ? peek() : Tokens[Next++]; }

bool Parser::accept(StringRef Symbol) {
  bool Found = peek().is(Symbol);
  Next += Found;
  return Found;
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

void Parser::checkNesting() {
  if (Nesting > MaxNesting)
    Diag.error(peek().Place, "code is nested more than " + Twine(MaxNesting) +
                                 " levels deep");
}

void Parser::checkLength(size_t Length) {
  if (Length >= MaxListLength)
    Diag.error(peek().Place,
               "this list has more than " + Twine(MaxListLength) + " entries");
}

Identifier Parser::parseName() {
  if (peek().Is != Token::Kind::Name)
    reject("a name");
  const Token &Name = take();
  return {Name.Text.str(), Name.Place};
}

SmallVector<Identifier, 1> Parser::parseNames() {
  SmallVector<Identifier, 1> Names = {parseName()};
  while (accept(",")) {
    checkLength(Names.size());
    Names.push_back(parseName());
  }
  return Names;
}

void Parser::parseList(StringRef Closer, function_ref<void()> ParseElement) {
  for (size_t Length = 0; !peek().is(Closer); ++Length) {
    checkLength(Length);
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
  while (accept(",")) {
    checkLength(Result.size());
    Result.push_back(parseExpr());
  }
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
