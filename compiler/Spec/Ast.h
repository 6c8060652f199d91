// The syntax tree of rules, bodies and modules.
#ifndef OPKILN_COMPILER_SPEC_AST_H
#define OPKILN_COMPILER_SPEC_AST_H

#include "compiler/Spec/Diagnostics.h"
#include "compiler/Spec/Literal.h"

#include <deque>

namespace opkiln::spec {

struct Identifier {
  std::string Text;
  SMLoc Place;
};

struct Definition;

struct Expr {
  enum class Kind : uint8_t {
    Number,
    /// `Text` is the word, the content or the name.
    Bool,
    String,
    Name,
    /// `Text` is the operator.
    Unary,
    Binary,
    Conditional,
    /// The first operand is what is called or indexed.
    Call,
    Index,
    /// An argument `Text = Operands[0]`.
    Keyword,
    /// `[Operands]`.
    Shape,
    /// `fn(...) { ... }`.
    Closure,
  };

  Kind Is = Kind::Number;
  SMLoc Place;
  std::string Text;
  Literal Number;
  BinaryOp Op = BinaryOp::Add;
  SmallVector<const Expr *, 3> Operands;
  const Definition *Function = nullptr;

  const Expr &head() const { return *Operands.front(); }
  ArrayRef<const Expr *> arguments() const {
    return ArrayRef(Operands).drop_front();
  }
};

struct Constraint {
  Identifier Name;
  const Expr *Condition = nullptr;
  /// The condition as written, on one line.
  std::string Rule;
  std::optional<Identifier> Message;
  /// It is a statement with a message of its own.
  bool IsLocal = false;
};

struct Stmt;
using Statements = std::vector<const Stmt *>;

struct Stmt {
  enum class Kind : uint8_t {
    /// `Names = Values`.
    Let,
    Var,
    /// `Targets = Values`, or for a map `Targets = { Body }`.
    Assign,
    /// The condition, if any, is `Values[0]`.
    If,
    While,
    Loop,
    /// `Names in Values { Body }`. Only a kernel has several.
    For,
    Kernel,
    Parallel,
    Break,
    Return,
    Require,
    /// `Names[0]: Values[0]`, whose form is `TYPE[EXTENTS]`.
    Temp,
    Scratch,
    Call,
  };

  Kind Is = Kind::Call;
  SMLoc Place;
  SmallVector<Identifier, 1> Names;
  SmallVector<const Expr *, 1> Targets;
  SmallVector<const Expr *, 1> Values;
  /// The operator of `+=` and its like.
  std::optional<BinaryOp> Combine;
  Statements Body;
  Statements Else;
  Constraint Required;
};

struct Module;

/// A function, or a constant if it has a `Value`.
struct Definition {
  struct Parameter {
    Identifier Name;
    std::optional<Identifier> Type;
  };

  Identifier Name;
  std::vector<Parameter> Parameters;
  Statements Body;
  const Expr *Value = nullptr;
  const Module *Home = nullptr;
};

struct ModuleSyntax {
  std::vector<Identifier> Imports;
  std::vector<Definition> Definitions;
};

/// `T[outer..., n + 1]`.
struct ShapeRule {
  struct Entry {
    const Expr *Size = nullptr;
    bool IsGroup = false;
  };

  Identifier Type;
  std::vector<Entry> Dimensions;
};

/// Owns the nodes side by side, so that freeing a deep tree does not recurse.
struct SyntaxArena {
  std::deque<Expr> Exprs;
  std::deque<Stmt> Stmts;
  std::deque<Definition> Closures;
};

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_AST_H
