#include "compiler/Tools/Params.h"

#include "compiler/Tools/Literal.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace opkiln {
namespace {

Error reject(StringRef Text, const Twine &Needed) {
  return createStringError("it is '" + Text + "', but it must be " + Needed);
}

Expected<ParamValue> parseShape(StringRef Text) {
  StringRef List = Text;
  if ((List.starts_with("[") && List.ends_with("]")) ||
      (List.starts_with("(") && List.ends_with(")")))
    List = List.drop_front().drop_back().trim();
  List.consume_back(",");
  std::vector<int64_t> Sizes;
  if (List.empty())
    return Sizes;
  for (StringRef Size : split(List, ','))
    if (Size.trim().getAsInteger(10, Sizes.emplace_back()))
      return reject(Text, "a list of sizes, such as [2,3]");
  return Sizes;
}

} // namespace

Expected<ParamValue> parseParam(const Param &P, StringRef Text) {
  Text = Text.trim();
  if (Text.size() >= 2 && Text.starts_with("\"") && Text.ends_with("\""))
    Text = Text.drop_front().drop_back();
  bool IsNone = Text == "None" || Text == "null";
  switch (P.Kind) {
  case OPKILN_PARAM_FLOAT:
    if (std::optional<Scalar> Number = parseNumber(Text))
      return toReal(*Number);
    return reject(Text, "a number that float64 can hold");
  case OPKILN_PARAM_INT:
  case OPKILN_PARAM_AXIS:
    if (int64_t Integer = 0; !Text.getAsInteger(10, Integer))
      return Integer;
    return reject(Text, "an integer that int64 can hold");
  case OPKILN_PARAM_BOOL:
    if (Text.equals_insensitive("true") || Text == "1")
      return int64_t{1};
    if (Text.equals_insensitive("false") || Text == "0")
      return int64_t{0};
    return reject(Text, "true or false");
  case OPKILN_PARAM_ENUM:
    if (auto Choice = find(P.Choices, Text); Choice != P.Choices.end())
      return int64_t{Choice - P.Choices.begin()};
    return reject(Text, "one of " + join(P.Choices, ", "));
  case OPKILN_PARAM_DTYPE:
    if (IsNone)
      return ParamValue();
    if (std::optional<opkiln_dtype> DType = parseDType(Text))
      return int64_t{*DType};
    return reject(Text, "None or one of " + formatDTypes(AllDTypes));
  case OPKILN_PARAM_SHAPE:
    return IsNone ? ParamValue() : parseShape(Text);
  }
  llvm_unreachable("unknown parameter kind");
}

ParamValue getDefault(const Param &P) {
  bool AppliesLast =
      P.Kind == OPKILN_PARAM_SHAPE || P.Kind == OPKILN_PARAM_DTYPE;
  return AppliesLast ? ParamValue() : P.Default;
}

std::vector<opkiln_value> toABI(const Spec &Operator,
                                ArrayRef<ParamValue> Values) {
  std::vector<opkiln_value> Passed(Values.size());
  for (auto [P, Value, Slot] : zip_equal(Operator.Params, Values, Passed)) {
    if (const auto *Sizes = std::get_if<std::vector<int64_t>>(&Value))
      Slot.shape = {static_cast<int32_t>(Sizes->size()), Sizes->data()};
    else if (const auto *Real = std::get_if<double>(&Value))
      Slot.real = *Real;
    else if (const auto *Integer = std::get_if<int64_t>(&Value))
      Slot.integer = *Integer;
    else if (P.Kind == OPKILN_PARAM_SHAPE)
      Slot.shape = {OPKILN_UNKNOWN, nullptr};
  }
  return Passed;
}

} // namespace opkiln
