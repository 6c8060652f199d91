// Numbers that have no type yet, and arithmetic on them.
#ifndef OPKILN_COMPILER_SPEC_LITERAL_H
#define OPKILN_COMPILER_SPEC_LITERAL_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <variant>

namespace opkiln::spec {

enum class BinaryOp : uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  ShiftLeft,
  ShiftRight,
  BitAnd,
  BitOr,
  BitXor,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  And,
  Or,
};

llvm::StringRef getSpelling(BinaryOp Op);
std::optional<BinaryOp> parseBinaryOp(llvm::StringRef Spelling);

constexpr bool isComparison(BinaryOp Op) {
  return Op >= BinaryOp::Equal && Op <= BinaryOp::GreaterEqual;
}
constexpr bool takesFloats(BinaryOp Op) {
  return Op <= BinaryOp::Divide || isComparison(Op);
}

/// Holds every int64 and every uint64.
using WideInt = __int128;

struct Literal {
  std::variant<WideInt, double> Number;

  static llvm::Expected<Literal> parse(llvm::StringRef Text);

  bool isInteger() const { return std::holds_alternative<WideInt>(Number); }
  WideInt getInteger() const { return *std::get_if<WideInt>(&Number); }
  double toReal() const;
  /// Tells 0.0 from -0.0, and 1 from 1.0.
  std::string str() const;
};

bool compare(BinaryOp Op, const Literal &Left, const Literal &Right);
/// Integers are exact: a result outside [-2^63, 2^64) is an error.
llvm::Expected<Literal> compute(BinaryOp Op, const Literal &Left,
                                const Literal &Right);

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_LITERAL_H
