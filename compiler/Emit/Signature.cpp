#include "compiler/Emit/Signature.h"

#include "dialect/IR/DTypes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Unicode.h"

#include <array>
#include <charconv>
#include <set>

using namespace llvm;

namespace opkiln {
namespace {

template <typename Real> std::string formatShortest(Real Value) {
  std::array<char, 32> Digits;
  return {Digits.data(),
          std::to_chars(Digits.begin(), Digits.end(), Value).ptr};
}

std::string formatRole(const Spec &Operator, const TensorDecl &Tensor) {
  switch (Tensor.Role) {
  case OPKILN_TENSOR_OPTIONAL:
    if (&Operator.Tensors[Tensor.Partner] == &Tensor)
      return ", optional";
    return ", given with " + Operator.Tensors[Tensor.Partner].Name;
  case OPKILN_TENSOR_ON_REQUEST:
    return ", if " + Operator.Params[Tensor.Partner].Name;
  case OPKILN_TENSOR_OR_COUNT:
    return ", or the count " + Operator.Dimensions[Tensor.Partner].Name;
  case OPKILN_TENSOR_ACCUMULATED:
    return ", accumulated by " + Operator.Params[Tensor.Partner].Name;
  case OPKILN_TENSOR_IN_PLACE:
    return ", may be " + Operator.Tensors[Tensor.Partner].Name;
  default:
    return "";
  }
}

} // namespace

std::string formatReal(double Value) { return formatShortest(Value); }
std::string formatReal(float Value) { return formatShortest(Value); }

std::string formatShape(ArrayRef<int64_t> Sizes) {
  auto Format = [](int64_t Size) {
    return Size == OPKILN_UNKNOWN ? "?" : itostr(Size);
  };
  return "[" + join(map_range(Sizes, Format), ",") + "]";
}

std::string formatDTypes(opkiln_dtype_set Set) {
  return join(map_to_vector(getMembers(Set), getDTypeName), ", ");
}

std::string formatRule(const Spec &Operator, const TensorDecl &Tensor) {
  auto Format = [&](int32_t Index) {
    const Dimension &D = Operator.Dimensions[Index];
    return D.Name + (D.IsGroup ? "..." : "");
  };
  return Operator.TypeVariables[Tensor.TypeVariable].Name + "[" +
         join(map_range(Tensor.Dimensions, Format), ", ") + "]" +
         (Tensor.Broadcasts ? ", broadcast" : "") +
         formatRole(Operator, Tensor);
}

std::string formatKind(const Spec &Operator, const Param &P) {
  if (P.MayBeTensor)
    return P.Kind == OPKILN_PARAM_FLOAT ? "float or tensor" : "int or tensor";
  switch (P.Kind) {
  case OPKILN_PARAM_FLOAT:
    return "float";
  case OPKILN_PARAM_INT:
    return P.givesSize() ? "the size " + Operator.Dimensions[P.Binds].Name
                         : "int";
  case OPKILN_PARAM_BOOL:
    return "bool";
  case OPKILN_PARAM_ENUM:
    return "one of " + join(P.Choices, ", ");
  case OPKILN_PARAM_DTYPE:
    return "the dtype " + Operator.TypeVariables[P.Binds].Name;
  case OPKILN_PARAM_SHAPE:
    if (P.Tensor >= 0)
      return "the shape of " + Operator.Tensors[P.Tensor].Name;
    return "the shape " + Operator.Dimensions[P.Binds].Name + "...";
  case OPKILN_PARAM_AXIS:
    return "the axis " + Operator.Dimensions[P.Binds].Name + " of " +
           Operator.Tensors[P.Tensor].Name;
  }
  llvm_unreachable("unknown parameter kind");
}

std::string formatParam(const Param &P, const ParamValue &Value) {
  if (const auto *Real = std::get_if<double>(&Value))
    return formatReal(*Real);
  if (const auto *Sizes = std::get_if<std::vector<int64_t>>(&Value))
    return formatShape(*Sizes);
  const auto *Integer = std::get_if<int64_t>(&Value);
  if (!Integer)
    return "None";
  if (P.Kind == OPKILN_PARAM_DTYPE)
    return getDTypeName(static_cast<opkiln_dtype>(*Integer)).str();
  if (P.Kind == OPKILN_PARAM_BOOL)
    return toStringRef(*Integer != 0).str();
  return P.Kind == OPKILN_PARAM_ENUM ? P.Choices[*Integer] : itostr(*Integer);
}

std::string formatDefault(const Spec &Operator, const Param &P) {
  if (P.Kind == OPKILN_PARAM_DTYPE && Operator.TypeVariables[P.Binds].Fallback)
    return getDTypeName(Operator.TypeVariables[P.Binds].Fallback).str();
  return P.isRequired() ? "" : formatParam(P, P.Default);
}

std::string formatSignature(const Spec &Operator) {
  StringMap<std::string> Defaults;
  for (const TensorDecl &Input : Operator.getInputs())
    if (Input.isOptional())
      Defaults[Input.Name] = "=None";
  for (const Param &P : Operator.Params)
    if (!P.isRequired())
      Defaults[P.Name] = "=" + formatDefault(Operator, P);
  std::vector<std::string> Arguments, Results;
  for (StringRef Name : Operator.getArgumentNames())
    Arguments.push_back(Name.str() + Defaults.lookup(Name));
  for (const TensorDecl &Output :
       drop_begin(Operator.Tensors, Operator.NumInputs))
    Results.push_back(Output.Name);
  return Operator.getPublicName() + "(" + join(Arguments, ", ") + ") -> " +
         join(Results, ", ");
}

std::string formatMessage(const Spec &Operator, const Check &Failed) {
  std::string Text = Failed.Text.front();
  for (auto [Subject, After] :
       zip_equal(Failed.Subjects, drop_begin(Failed.Text))) {
    if (Subject.kind == OPKILN_SUBJECT_PARAM)
      Text += Operator.Params[Subject.index].Name + " is ";
    else if (Subject.kind == OPKILN_SUBJECT_DIMENSION)
      Text += Operator.Dimensions[Subject.index].Name + " is ";
    else if (Subject.kind == OPKILN_SUBJECT_ELEMENT)
      Text += "an element of " + Operator.Tensors[Subject.index].Name + " is ";
    Text += "..." + After;
  }
  return Text;
}

std::vector<const Check *> getNamedChecks(const Spec &Operator) {
  std::set<std::pair<StringRef, StringRef>> Seen;
  std::vector<const Check *> Named;
  for (const Check &C : Operator.Checks)
    if (!C.Rule.empty() && Seen.emplace(C.Name, C.Rule).second)
      Named.push_back(&C);
  return Named;
}

std::string toVisibleText(StringRef Text) {
  std::wstring Characters;
  ConvertUTF8toWide(json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text),
                    Characters);
  for (wchar_t &C : Characters) {
    // Joiners are part of the spelling of several scripts.
    bool IsKept = C == L'\n' || C == L'\u200C' || C == L'\u200D';
    if (!IsKept &&
        (!sys::unicode::isPrintable(C) || sys::unicode::isFormatting(C)))
      C = L' ';
  }
  std::string Visible;
  convertWideToUTF8(Characters, Visible);
  return Visible;
}

} // namespace opkiln
