#include "compiler/Tools/Arguments.h"

#include "compiler/Emit/Signature.h"
#include "compiler/Tools/Command.h"
#include "compiler/Tools/Input.h"
#include "compiler/Tools/TypeText.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace opkiln {
namespace {

/// An accumulated output that is given no values starts from zeros.
Expected<HostTensor> makeTensor(const TensorDecl &Declared, Input *Given,
                                const opkiln_type &Type) {
  if (auto *Tensor = std::get_if<HostTensor>(Given))
    return std::move(*Tensor);
  if (const auto *Values = std::get_if<Literal>(Given); Values && Type.dtype)
    return toTensor(*Values, Type.dtype);
  if (Type.rank == OPKILN_ABSENT)
    return HostTensor();
  if (!isComplete(Type))
    return createStringError("the arguments leave its type at " +
                             formatType(Type) +
                             "; give it one, such as float32[2,3]");
  auto Fresh = HostTensor::create(Type.dtype, ArrayRef(Type.sizes, Type.rank));
  if (Fresh && Declared.Role == OPKILN_TENSOR_ACCUMULATED)
    std::ranges::fill(Fresh->getBytes(), 0);
  return Fresh;
}

/// A list of values would also parse as a type, with no dtype.
bool isType(StringRef Text) {
  return !Text.ltrim().starts_with("[") &&
         expectedToOptional(parseType(Text)).has_value();
}

Error checkAllGiven(const Spec &Operator, const Arguments &Given) {
  std::vector<std::string> Missing;
  for (unsigned Index = 0; Index < Operator.NumInputs; ++Index)
    if (!Given.Tensors[Index] && !Operator.Tensors[Index].isOptional())
      Missing.push_back(Operator.Tensors[Index].Name);
  for (auto [P, Value] : zip_equal(Operator.Params, Given.Params))
    if (P.isRequired() && std::holds_alternative<std::monostate>(Value))
      Missing.push_back(P.Name);
  if (Missing.empty())
    return Error::success();
  return createStringError("no value for '" + join(Missing, "', '") + "' in " +
                           formatSignature(Operator));
}

} // namespace

Error blame(StringRef Name, Error Failure) {
  if (!Failure)
    return Failure;
  return createStringError("'" + Name + "': " + toString(std::move(Failure)));
}

Expected<Example> splitAssignments(ArrayRef<std::string> Words) {
  Example Named;
  for (StringRef Word : Words) {
    auto [Name, Value] = Word.split('=');
    if (Name.empty() || Value.empty())
      return createStringError("an argument is '" + Word +
                               "', but it must be NAME=VALUE");
    Named.emplace_back(Name, Value);
  }
  return Named;
}

bool needsTensorForm(const Spec &Operator, const Example &Named) {
  for (const auto &[Name, Text] : Named)
    for (const Param &P : Operator.Params)
      if (P.Name == Name && P.MayBeTensor &&
          (Text.find_first_of("[*?:") != std::string::npos ||
           StringRef(Text).ends_with(".npy")))
        return true;
  return false;
}

void chooseForm(Spec &Operator, const Example &Named) {
  if (!needsTensorForm(Operator, Named))
    return;
  std::unique_ptr<Spec> Form = std::move(Operator.TensorForm);
  Operator = std::move(*Form);
}

std::optional<HostTensor> readStandIn(const TensorDecl &Declared,
                                      const std::optional<std::string> &Text) {
  if (Declared.isOptional() && (!Text || Text == "None" || Text == "null"))
    return HostTensor();
  // A negative count must not pass for an unknown size.
  if (int64_t Count = 0; Declared.Role == OPKILN_TENSOR_OR_COUNT && Text &&
                         !StringRef(*Text).getAsInteger(10, Count) &&
                         Count >= 0)
    return HostTensor::createCount(Count);
  return std::nullopt;
}

Expected<Arguments> sortArguments(const Spec &Operator,
                                  const opkiln_operator &Descriptor,
                                  const Example &Named) {
  Arguments Sorted;
  std::vector<std::string> Names;
  for (const TensorDecl &Tensor : Operator.Tensors) {
    Names.push_back(Tensor.Name);
    std::optional<std::string> &Text = Sorted.Tensors.emplace_back();
    if (!std::holds_alternative<std::monostate>(Tensor.Default))
      Text = formatParam({}, Tensor.Default);
  }
  for (const Param &P : Operator.Params) {
    Names.push_back(P.Name);
    Sorted.Params.push_back(getDefault(P));
  }

  StringSet<> Seen;
  for (const auto &[Name, Text] : Named) {
    size_t Index = find(Names, Name) - Names.begin();
    if (Index == Names.size())
      return createStringError(Operator.getPublicName() + " has no argument '" +
                               Name + "'" + suggest(Name, Names, "arguments"));
    if (!Seen.insert(Name).second)
      return createStringError("'" + Name + "' is given twice");
    if (Index < Sorted.Tensors.size()) {
      Sorted.Tensors[Index] = Text;
      continue;
    }
    Index -= Sorted.Tensors.size();
    if (Error E =
            parseParam(Descriptor, Index, Text).moveInto(Sorted.Params[Index]))
      return E;
  }
  return Sorted;
}

Expected<bool> inferTypes(const Spec &Operator,
                          const opkiln_operator &Descriptor,
                          MutableArrayRef<opkiln_type> Types,
                          ArrayRef<ParamValue> Params, uint32_t Flags) {
  opkiln_context Context;
  opkiln_context_init(&Context);
  opkiln_status Status =
      Descriptor.infer(&Descriptor, &Context, Types.data(),
                       toABI(Operator, Params).data(), Flags);
  if (Status != OPKILN_OK && Status != OPKILN_INCOMPLETE)
    return createStringError(Twine(Context.error));
  return Status == OPKILN_OK;
}

Expected<Call> bindCall(const Spec &Operator, const opkiln_operator &Descriptor,
                        const Example &Named) {
  Expected<Arguments> Given = sortArguments(Operator, Descriptor, Named);
  if (!Given)
    return Given.takeError();
  if (Error E = checkAllGiven(Operator, *Given))
    return E;

  // The inputs, and the earlier values of accumulated outputs.
  std::vector<Input> Inputs(Operator.Tensors.size());
  std::vector<bool> HasValues;
  std::vector<opkiln_type> Types(Operator.Tensors.size(), UnknownType);
  for (auto [Index, Tensor, Text] :
       enumerate(Operator.Tensors, Given->Tensors)) {
    HasValues.push_back(
        Index < Operator.NumInputs ||
        (Tensor.Role == OPKILN_TENSOR_ACCUMULATED && Text && !isType(*Text)));
    if (std::optional<HostTensor> StandIn = readStandIn(Tensor, Text))
      Inputs[Index] = std::move(*StandIn);
    else if (Error E =
                 HasValues.back()
                     ? readInput(*Text, Index).moveInto(Inputs[Index])
                     : parseType(Text.value_or("?")).moveInto(Types[Index]))
      return blame(Tensor.Name, std::move(E));
    if (HasValues.back())
      Types[Index] = getKnownType(Inputs[Index]);
  }

  auto Infer = [&](uint32_t Flags) {
    return inferTypes(Operator, Descriptor, Types, Given->Params, Flags)
        .takeError();
  };
  if (Error E = Infer(OPKILN_INFER_DTYPES))
    return E;
  chooseDTypes(Operator, ArrayRef(Inputs).take_front(Operator.NumInputs),
               Types);
  if (Error E = Infer(OPKILN_INFER_ALL))
    return E;

  Call Bound{{}, Given->Params};
  for (auto [Index, Tensor, Type] : enumerate(Operator.Tensors, Types))
    if (Error E = makeTensor(Tensor,
                             HasValues[Index] ? &Inputs[Index] : nullptr, Type)
                      .moveInto(Bound.Tensors.emplace_back()))
      return blame(Tensor.Name, std::move(E));
  return Bound;
}

} // namespace opkiln
