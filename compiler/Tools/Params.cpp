#include "compiler/Tools/Params.h"

#include "opkiln/attributes.h"

using namespace llvm;

namespace opkiln {
namespace {

ParamValue fromABI(opkiln_param_kind Kind, opkiln_value Value) {
  if (Kind == OPKILN_PARAM_FLOAT)
    return Value.real;
  if (Kind == OPKILN_PARAM_SHAPE && Value.shape.rank != OPKILN_UNKNOWN)
    return std::vector(Value.shape.sizes, Value.shape.sizes + Value.shape.rank);
  if (Kind == OPKILN_PARAM_SHAPE ||
      (Kind == OPKILN_PARAM_DTYPE && Value.integer == OPKILN_DTYPE_UNKNOWN))
    return {};
  return Value.integer;
}

} // namespace

Expected<ParamValue> parseParam(const opkiln_operator &Descriptor, size_t Index,
                                const std::string &Text) {
  // The others are hidden, since a command may do without a required one.
  opkiln_operator Alone = Descriptor;
  Alone.params += Index;
  Alone.num_params = 1;
  opkiln_attribute Attribute = {Alone.params->name, Text.c_str()};
  opkiln_context Context;
  opkiln_context_init(&Context);
  opkiln_param_block Block;
  if (opkiln_parse_attributes(&Alone, &Context, &Attribute, 1, &Block))
    return createStringError(Twine(Context.error));
  return fromABI(Alone.params->kind, Block.values[0]);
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
