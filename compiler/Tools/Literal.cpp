#include "compiler/Tools/Literal.h"

#include "compiler/Emit/Signature.h"
#include "llvm/ADT/StringExtras.h"

#include <charconv>
#include <cmath>

using namespace llvm;

namespace opkiln {
namespace {

class LiteralParser {
public:
  explicit LiteralParser(StringRef Text) : Rest(Text) {}

  Expected<Literal> parse() {
    if (Error E = parseValue(0))
      return E;
    if (!Rest.trim().empty())
      return expect("the end");
    return std::move(Result);
  }

private:
  bool consume(StringRef Token) {
    Rest = Rest.ltrim();
    return Rest.consume_front(Token);
  }

  Error expect(StringRef What) {
    std::string Found = "'" + toVisibleText(Rest.trim().take_front(20)) + "'";
    return createStringError("expected " + What + ", but found " +
                             (Rest.trim().empty() ? "the end" : Found));
  }

  static Error ragged() {
    return createStringError("its lists differ in length or depth");
  }

  Error parseValue(size_t Depth) {
    if (!consume("["))
      return Depth == Result.Shape.size() ? parseElement() : ragged();
    if (Depth == OPKILN_MAX_RANK)
      return createStringError("its rank is over the limit of " +
                               Twine(OPKILN_MAX_RANK));
    if (Depth == Result.Shape.size()) {
      if (!Result.Elements.empty())
        return ragged();
      Result.Shape.push_back(OPKILN_UNKNOWN);
    }
    int64_t Count = 0;
    for (; !consume("]"); ++Count) {
      if (Count > 0 && !consume(","))
        return expect("',' or ']'");
      if (Error E = parseValue(Depth + 1))
        return E;
    }
    if (Result.Shape[Depth] != OPKILN_UNKNOWN && Result.Shape[Depth] != Count)
      return ragged();
    Result.Shape[Depth] = Count;
    return Error::success();
  }

  Error parseElement() {
    StringRef Token = Rest.take_front(Rest.find_first_of(",[] \t\r\n"));
    bool IsTrue = Token.equals_insensitive("true");
    if (IsTrue || Token.equals_insensitive("false")) {
      Result.HasBool = true;
      Result.Elements.emplace_back(int64_t{IsTrue});
    } else if (std::optional<Scalar> Number = parseNumber(Token.trim('"'))) {
      Result.HasReal |= std::holds_alternative<double>(*Number);
      Result.Elements.push_back(*Number);
    } else {
      return expect("a number or a list");
    }
    Rest = Rest.drop_front(Token.size());
    return Error::success();
  }

  StringRef Rest;
  Literal Result;
};

void printSlice(raw_ostream &Out, const HostTensor &Tensor,
                ArrayRef<int64_t> Shape, int64_t &Next) {
  if (Shape.empty()) {
    Out << formatScalar(Tensor.load(Next++), Tensor.getDType());
    return;
  }
  Out << "[";
  for (int64_t Index = 0; Index < Shape.front(); ++Index) {
    Out << (Index ? ", " : "");
    printSlice(Out, Tensor, Shape.drop_front(), Next);
  }
  Out << "]";
}

} // namespace

std::optional<Scalar> parseNumber(StringRef Text) {
  if (int64_t Integer = 0; !Text.getAsInteger(10, Integer))
    return Integer;
  double Real = 0;
  auto [End, Failure] = std::from_chars(Text.begin(), Text.end(), Real);
  if (Failure != std::errc() || End != Text.end())
    return std::nullopt;
  return Real;
}

Expected<Literal> parseLiteral(StringRef Text) {
  return LiteralParser(Text).parse();
}

Expected<HostTensor> toTensor(const Literal &Values, opkiln_dtype DType) {
  Expected<HostTensor> Tensor = HostTensor::create(DType, Values.Shape);
  if (!Tensor)
    return Tensor;
  for (auto [Index, Value] : enumerate(Values.Elements)) {
    if (!fitsIn(Value, DType))
      return createStringError(getDTypeName(DType) + " cannot hold " +
                               formatScalar(Value, OPKILN_FLOAT64));
    Tensor->store(Index, Value);
  }
  return Tensor;
}

std::string formatScalar(Scalar Value, opkiln_dtype DType) {
  if (const auto *Integer = std::get_if<int64_t>(&Value))
    return DType == OPKILN_BOOL ? toStringRef(*Integer != 0).str()
                                : itostr(*Integer);
  double Real = toReal(Value);
  if (std::isnan(Real))
    return "NaN";
  if (std::isinf(Real))
    return Real < 0 ? "-Infinity" : "Infinity";
  std::string Text = DType == OPKILN_FLOAT64
                         ? formatReal(Real)
                         : formatReal(static_cast<float>(Real));
  return Text.find_first_of(".e") == std::string::npos ? Text + ".0" : Text;
}

void printElements(raw_ostream &Out, const HostTensor &Tensor) {
  int64_t Next = 0;
  if (Tensor.getCount() == 0)
    Out << "[]";
  else
    printSlice(Out, Tensor, Tensor.getShape(), Next);
}

} // namespace opkiln
