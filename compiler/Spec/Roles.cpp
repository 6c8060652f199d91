// Reads what makes a tensor more than a plain input or output: it may be left
// out or be a count, or it accumulates or is updated in place.
#include "compiler/Spec/Signature.h"

#include "compiler/Spec/Limits.h"

using namespace llvm;

namespace opkiln::spec {

bool isUsed(const Spec &Operator, int32_t Variable, uint64_t Absent) {
  return any_of(enumerate(Operator.Tensors), [&](const auto &Tensor) {
    return Tensor.value().TypeVariable == Variable &&
           !isAbsent(Absent, Tensor.index());
  });
}

void SignatureReader::readOptional(const Json &Value, int32_t Number) {
  TensorDecl &Input = Result.Tensors[Number];
  int32_t Partner = Number;
  if (Value.Is == Json::Kind::String) {
    Partner = resolve(getName(Value), Result.Tensors, "input");
    if (Partner < 0)
      return;
    if (!Result.Tensors[Partner].isOptional())
      return Diag.error(Value.Place, "'" + Value.text() +
                                         "' must be an earlier optional input");
    Partner = Result.Tensors[Partner].Partner;
  } else if (!expect(Value, Json::Kind::Bool) || Value.text() != "true") {
    return;
  }
  Input.Role = OPKILN_TENSOR_OPTIONAL;
  Input.Partner = Partner;
}

void SignatureReader::readRequest(const Json &Value, int32_t Number) {
  TensorDecl &Output = Result.Tensors[Number];
  if (Value.Is != Json::Kind::String)
    return Diag.error(Value.Place, "an optional output names the bool "
                                   "parameter that asks for it");
  int32_t Partner = resolve(getName(Value), Result.Params, "parameter");
  if (Partner < 0)
    return;
  if (const Param &Flag = Result.Params[Partner];
      Flag.Kind != OPKILN_PARAM_BOOL || Flag.keepsAxis())
    Diag.error(Value.Place, "'" + Flag.Name + "' must be a plain bool");
  if (std::cmp_equal(Number, Result.NumInputs))
    Diag.error(Value.KeyPlace, "the first output cannot be optional");
  Output.Role = OPKILN_TENSOR_ON_REQUEST;
  Output.Partner = Partner;
}

void SignatureReader::readCount(const Json &Value, TensorDecl &Input) {
  Input.Role = OPKILN_TENSOR_OR_COUNT;
  Input.Partner =
      readBinding(Value, /*IsGroup=*/false, "but a count gives one axis");
  auto Axes = filter_to_vector(Input.Dimensions, [&](int32_t Dimension) {
    return !Result.Dimensions[Dimension].IsGroup;
  });
  if (Axes.size() != 1 || Axes[0] != Input.Partner || Input.Broadcasts)
    Diag.error(Value.Place,
               "a count has one axis, so '" + Input.Name + "' must have '" +
                   Value.text() +
                   "' and otherwise only groups, and cannot broadcast");
  if (!(Result.TypeVariables[Input.TypeVariable].Allowed & setOf(OPKILN_INT64)))
    Diag.error(Value.KeyPlace, "a count stands for int64 values, but '" +
                                   Input.Name + "' cannot be int64");
}

void SignatureReader::readAccumulation(const Json &Value, TensorDecl &Output) {
  Output.Role = OPKILN_TENSOR_ACCUMULATED;
  Output.Partner = resolve(getName(Value), Result.Params, "parameter");
  if (Output.Partner >= 0 && Result.Params[Output.Partner].Choices !=
                                 std::vector<std::string>{"write", "add"})
    Diag.error(Value.Place,
               "'" + Value.text() + R"(' must be the enum ["write", "add"])");
  for (const TypeValue &Class : Classes[Output.TypeVariable])
    if (!isNumber(Class.Compute))
      Diag.error(Value.KeyPlace,
                 "'" + Output.Name + "' accumulates, so it must hold numbers");
}

void SignatureReader::readInPlace(const Json &Value, TensorDecl &Output) {
  int32_t Partner = resolve(getName(Value), Result.Tensors, "input");
  if (Partner < 0)
    return;
  const TensorDecl &Input = Result.Tensors[Partner];
  if (std::cmp_greater_equal(Partner, Result.NumInputs) || Input.Broadcasts ||
      Input.Role != OPKILN_TENSOR_PLAIN)
    Diag.error(Value.Place, "'" + Input.Name +
                                "' must be an input that is always a whole "
                                "tensor, and does not broadcast");
  if (Input.TypeVariable != Output.TypeVariable ||
      Input.Dimensions != Output.Dimensions)
    Diag.error(Value.Place, "'" + Output.Name + "' is in place, so it needs " +
                                "the same shape rule as '" + Input.Name + "'");
  for (const TensorDecl &Other : Result.Tensors)
    if (Other.Role == OPKILN_TENSOR_IN_PLACE && Other.Partner == Partner)
      Diag.error(Value.Place, "'" + Other.Name + "' is already in place of '" +
                                  Input.Name + "'");
  Output.Role = OPKILN_TENSOR_IN_PLACE;
  Output.Partner = Partner;
}

void SignatureReader::readRole(const Json &Member, int32_t Number) {
  TensorDecl &Tensor = Result.Tensors[Number];
  bool IsInput = std::cmp_less(Number, Result.NumInputs);
  const Json *Earlier = nullptr;
  for (const Json &Value : Member.Children) {
    if (!is_contained({"optional", "or_count", "accumulate", "in_place"},
                      Value.Key))
      continue;
    if (Value.Key != "optional" && IsInput != (Value.Key == "or_count"))
      return Diag.error(Value.KeyPlace, "\"" + Value.Key + "\" is for " +
                                            (IsInput ? "outputs" : "inputs"));
    if (Earlier)
      return Diag.error(Value.KeyPlace, "a tensor cannot have both \"" +
                                            Earlier->Key + "\" and \"" +
                                            Value.Key + "\"");
    Earlier = &Value;
    if (Value.Key == "optional" && IsInput)
      readOptional(Value, Number);
    else if (Value.Key == "optional")
      readRequest(Value, Number);
    else if (Value.Key == "or_count")
      readCount(Value, Tensor);
    else if (Value.Key == "accumulate")
      readAccumulation(Value, Tensor);
    else
      readInPlace(Value, Tensor);
  }

  if (!Tensor.isOptional() && !Tensor.isOnRequest())
    return;
  SMLoc Place = Earlier->KeyPlace;
  if (Number >= 64)
    return Diag.error(Place, "only the first 64 tensors can be optional");
  if (listAbsences().size() > MaxVariants)
    Diag.error(Place, "the optional tensors make more than " +
                          Twine(MaxVariants) + " variants");
  for (const Param &Axis : Result.Params)
    if (Axis.Tensor == Number)
      Diag.error(Place, "'" + Tensor.Name + "' is optional, so '" + Axis.Name +
                            "' cannot count its axes");
}

std::vector<uint64_t> SignatureReader::listAbsences() const {
  std::map<std::pair<opkiln_tensor_role, int32_t>, uint64_t> Together;
  for (auto [Number, Tensor] : enumerate(Result.Tensors))
    if (Tensor.isOptional() || Tensor.isOnRequest())
      Together[{Tensor.Role, Tensor.Partner}] |= uint64_t{1} << Number;
  std::vector<uint64_t> Absences = {0};
  for (uint64_t Tensors : make_second_range(Together))
    for (uint64_t Others : std::vector(Absences))
      Absences.push_back(Others | Tensors);
  return Absences;
}

} // namespace opkiln::spec
