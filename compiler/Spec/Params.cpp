// Reads each form of parameter.
#include "compiler/Spec/Signature.h"

#include "compiler/Spec/Forms.h"
#include "compiler/Spec/Lexer.h"
#include "compiler/Spec/Limits.h"

using namespace llvm;

namespace opkiln::spec {

int32_t SignatureReader::readBinding(const Json &Name, bool IsGroup,
                                     StringRef Reason) {
  int32_t Found = resolve(getName(Name), Result.Dimensions, "dimension");
  if (Found >= 0 && Result.Dimensions[Found].IsGroup != IsGroup)
    Diag.error(Name.Place, "'" + Name.text() + "' is " +
                               (IsGroup ? "one axis" : "a group") + ", " +
                               Reason);
  return Found;
}

int64_t SignatureReader::readSize(const Json &Value) {
  int64_t Size = getInteger(Value);
  if (Size < 0)
    Diag.error(Value.Place, "a size cannot be negative");
  return Size;
}

void SignatureReader::readFlag(const Json &Member, Param &Flag) {
  Flag.Kind = OPKILN_PARAM_BOOL;
  if (Member.find("default"))
    Flag.Default = int64_t{getFlag(Member, "default")};
}

void SignatureReader::readScalarParam(const Json &Member, Param &Scalar) {
  expectKeys(Member, {"type", "default", "or_tensor", "doc"});
  constexpr std::array Kinds = {OPKILN_PARAM_FLOAT, OPKILN_PARAM_INT,
                                OPKILN_PARAM_BOOL};
  Scalar.Kind =
      Kinds[std::max(0, resolve(getName(*Member.find("type")),
                                {"float", "int", "bool"}, "parameter type"))];
  if (const Json *Rule = Member.find("or_tensor"))
    Scalar.NumIndices = countDimensions(*Rule, *this);
  const Json *Default = Member.find("default");
  if (Scalar.Kind == OPKILN_PARAM_BOOL)
    readFlag(Member, Scalar);
  else if (Default && Scalar.Kind == OPKILN_PARAM_FLOAT)
    Scalar.Default = getReal(*Default);
  else if (Default)
    Scalar.Default = getInteger(*Default);
}

void SignatureReader::readEnumParam(const Json &Member, Param &Enum) {
  expectKeys(Member, {"enum", "default", "doc"});
  Enum.Kind = OPKILN_PARAM_ENUM;
  SmallVector<StringRef> Choices;
  for (const Json &Choice : getChildren(Member, "enum", Json::Kind::List)) {
    if (Choices.size() == MaxListLength)
      return Diag.error(Choice.Place, "this enum has more than " +
                                          Twine(MaxListLength) + " choices");
    StringRef Name = getString(Choice);
    if (!isIdentifier(Name))
      Diag.error(Choice.Place, "the choice '" + Name +
                                   "' is not a name: use ASCII letters, "
                                   "digits and '_', with no digit first");
    if (is_contained(Choices, Name))
      Diag.error(Choice.Place, "duplicate choice '" + Name + "'");
    Choices.push_back(Name);
  }
  if (Choices.empty())
    Diag.error(Member.find("enum")->Place, "an enum needs at least one choice");
  Enum.Choices.assign(Choices.begin(), Choices.end());
  if (const Json *Default = Member.find("default"))
    Enum.Default = int64_t{resolve(getName(*Default), Choices, "choice")};
}

void SignatureReader::readShapeParam(const Json &Member, Param &Shape) {
  expectKeys(Member, {"shape_of", "default", "doc"});
  Shape.Kind = OPKILN_PARAM_SHAPE;
  const Json &Name = *Member.find("shape_of");
  for (auto [Number, Tensor] : enumerate(Result.Tensors)) {
    if (Tensor.Name != Name.text())
      continue;
    expectKeys(Member, {"shape_of", "doc"});
    if (Number < Result.NumInputs || Tensor.Dimensions.empty())
      return Diag.error(Name.Place, "a shape gives a group, or an output that "
                                    "has dimensions");
    Shape.Tensor = static_cast<int32_t>(Number);
    Shape.Binds = Tensor.Dimensions.front();
    return;
  }
  Shape.Binds =
      readBinding(Name, /*IsGroup=*/true, "but a shape gives a group");
  const Json *Default = Member.find("default");
  if (!Default || !expect(*Default, Json::Kind::List))
    return;
  if (Default->Children.size() > OPKILN_MAX_RANK)
    Diag.error(Default->Place,
               "the default has " + Twine(Default->Children.size()) +
                   " axes, but the limit is " + Twine(int{OPKILN_MAX_RANK}));
  std::vector<int64_t> Sizes;
  for (const Json &Size : Default->Children)
    Sizes.push_back(readSize(Size));
  Shape.Default = std::move(Sizes);
}

void SignatureReader::readSizeParam(const Json &Member, Param &Size) {
  expectKeys(Member, {"size_of", "default", "doc"});
  Size.Kind = OPKILN_PARAM_INT;
  Size.Binds = readBinding(*Member.find("size_of"), /*IsGroup=*/false,
                           "but a size gives one axis");
  if (const Json *Default = Member.find("default"))
    Size.Default = readSize(*Default);
}

void SignatureReader::readAxisParam(const Json &Member, Param &Axis) {
  expectKeys(Member, {"axis_of", "at", "default", "doc"});
  Axis.Kind = OPKILN_PARAM_AXIS;
  Axis.Tensor =
      resolve(getName(*Member.find("axis_of")), Result.Tensors, "tensor");
  const Json &At = getRequired(Member, "at");
  Axis.Binds = readBinding(At, /*IsGroup=*/false, "not one axis");
  if (const Json *Default = Member.find("default"))
    Axis.Default = getInteger(*Default);
  if (Diag.failed())
    return;
  const TensorDecl &Tensor = Result.Tensors[Axis.Tensor];
  if (count(Tensor.Dimensions, Axis.Binds) != 1)
    Diag.error(At.Place, "'" + At.text() +
                             "' must occur once in the shape of '" +
                             Tensor.Name + "'");
}

void SignatureReader::readParam(const Json &Member) {
  if (!expect(Member, Json::Kind::Object))
    return;
  Param Read{Member.Key, getDoc(Member)};
  if (Member.find("type")) {
    readScalarParam(Member, Read);
  } else if (Member.find("enum")) {
    readEnumParam(Member, Read);
  } else if (Member.find("shape_of")) {
    readShapeParam(Member, Read);
  } else if (Member.find("size_of")) {
    readSizeParam(Member, Read);
  } else if (const Json *Group = Member.find("keeps")) {
    expectKeys(Member, {"keeps", "default", "doc"});
    Read.Binds =
        readBinding(*Group, /*IsGroup=*/true, "but only a group can have none");
    readFlag(Member, Read);
  } else if (Member.find("axis_of")) {
    readAxisParam(Member, Read);
  } else if (const Json *Variable = Member.find("dtype_of")) {
    expectKeys(Member, {"dtype_of", "doc"});
    Read.Kind = OPKILN_PARAM_DTYPE;
    Read.Binds =
        resolve(getName(*Variable), Result.TypeVariables, "type variable");
  } else {
    expectKeys(Member, {"type", "enum", "dtype_of", "shape_of", "size_of",
                        "keeps", "axis_of", "at", "default", "doc"});
    Diag.error(Member.Place, "a parameter needs one of the keys type, enum, "
                             "dtype_of, shape_of, size_of, keeps and axis_of");
  }
  // A shape or a size may share the name of the dimension that it gives.
  if ((Read.Kind != OPKILN_PARAM_SHAPE && !Read.givesSize()) ||
      Read.Binds < 0 || Result.Dimensions[Read.Binds].Name != Read.Name)
    declare({Member.Key, Member.KeyPlace});
  Result.Params.push_back(std::move(Read));
  checkFrame(Member.KeyPlace);
}

} // namespace opkiln::spec
