#include "compiler/Spec/Literal.h"

#include "llvm/ADT/APFloat.h"

#include <charconv>

using namespace llvm;

namespace opkiln::spec {
namespace {

constexpr auto Spellings = std::to_array<StringLiteral>(
    {"+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "==", "!=", "<",
     "<=", ">", ">=", "&&", "||"});

template <typename Number> bool compareAs(BinaryOp Op, Number A, Number B) {
  switch (Op) {
  case BinaryOp::Equal:
    return A == B;
  case BinaryOp::NotEqual:
    return A != B;
  case BinaryOp::Less:
    return A < B;
  case BinaryOp::LessEqual:
    return A <= B;
  case BinaryOp::Greater:
    return A > B;
  default:
    return A >= B;
  }
}

double computeReal(BinaryOp Op, double A, double B) {
  switch (Op) {
  case BinaryOp::Add:
    return A + B;
  case BinaryOp::Subtract:
    return A - B;
  case BinaryOp::Multiply:
    return A * B;
  default:
    return A / B;
  }
}

WideInt divideFloored(WideInt A, WideInt B) {
  return (A / B) - (A % B != 0 && (A < 0) != (B < 0));
}

/// A result too large for 128 bits becomes some other one that is out of range.
WideInt computeInteger(BinaryOp Op, WideInt A, WideInt B) {
  constexpr WideInt TooLarge = WideInt{1} << 64;
  switch (Op) {
  case BinaryOp::Add:
    return A + B;
  case BinaryOp::Subtract:
    return A - B;
  case BinaryOp::Multiply: {
    WideInt Product = 0;
    return __builtin_mul_overflow(A, B, &Product) ? TooLarge : Product;
  }
  case BinaryOp::Divide:
    return B == 0 ? 0 : divideFloored(A, B);
  case BinaryOp::Remainder:
    return B == 0 ? 0 : A - (divideFloored(A, B) * B);
  case BinaryOp::ShiftLeft:
    return B < 0 ? 0
                 : computeInteger(BinaryOp::Multiply, A,
                                  WideInt{1} << std::min<WideInt>(B, 64));
  case BinaryOp::ShiftRight:
    return A >> (B < 0 || B > 64 ? 64 : B);
  case BinaryOp::BitAnd:
    return A & B;
  case BinaryOp::BitOr:
    return A | B;
  default:
    return A ^ B;
  }
}

} // namespace

StringRef getSpelling(BinaryOp Op) {
  return Spellings[static_cast<size_t>(Op)];
}

std::optional<BinaryOp> parseBinaryOp(StringRef Spelling) {
  for (auto [Code, Known] : enumerate(Spellings))
    if (Known == Spelling)
      return static_cast<BinaryOp>(Code);
  return std::nullopt;
}

Expected<Literal> Literal::parse(StringRef Text) {
  StringRef Digits = Text;
  bool IsHex = Digits.consume_front_insensitive("0x");
  if (!Digits.empty() && all_of(Digits, IsHex ? isHexDigit : isDigit)) {
    uint64_t Value = 0;
    if (Digits.getAsInteger(IsHex ? 16 : 10, Value))
      return createStringError(Text + " does not fit in 64 bits");
    return Literal{WideInt{Value}};
  }
  double Value = 0;
  auto [End, Problem] = std::from_chars(Digits.begin(), Digits.end(), Value,
                                        IsHex ? std::chars_format::hex
                                              : std::chars_format::general);
  if (Digits.empty() || End != Digits.end() || Digits.contains_insensitive('n'))
    return createStringError("'" + Text + "' is not a number");
  if (Problem != std::errc())
    return createStringError(Text + " is outside the range of float64");
  return Literal{Value};
}

double Literal::toReal() const {
  return isInteger() ? static_cast<double>(getInteger())
                     : *std::get_if<double>(&Number);
}

std::string Literal::str() const {
  if (isInteger())
    return getInteger() < 0
               ? std::to_string(static_cast<int64_t>(getInteger()))
               : std::to_string(static_cast<uint64_t>(getInteger()));
  std::array<char, 32> Buffer{};
  std::string Text(Buffer.data(),
                   std::to_chars(Buffer.begin(), Buffer.end(), toReal()).ptr);
  return Text.find_first_of(".en") == std::string::npos ? Text + ".0" : Text;
}

bool compare(BinaryOp Op, const Literal &Left, const Literal &Right) {
  if (Left.isInteger() && Right.isInteger())
    return compareAs(Op, Left.getInteger(), Right.getInteger());
  return compareAs(Op, Left.toReal(), Right.toReal());
}

Expected<Literal> compute(BinaryOp Op, const Literal &Left,
                          const Literal &Right) {
  if (!Left.isInteger() || !Right.isInteger()) {
    if (!takesFloats(Op))
      return createStringError("'" + getSpelling(Op) +
                               "' takes integers, but got a float");
    return Literal{computeReal(Op, Left.toReal(), Right.toReal())};
  }
  WideInt Result = computeInteger(Op, Left.getInteger(), Right.getInteger());
  if (Result < INT64_MIN || Result > UINT64_MAX)
    return createStringError(Left.str() + " " + getSpelling(Op) + " " +
                             Right.str() + " does not fit in 64 bits");
  return Literal{Result};
}

} // namespace opkiln::spec
