// Evaluates and binds the arguments of a call of an operator.
#include "compiler/Spec/OperatorCall.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using llvm::SaveAndRestore;

namespace opkiln::spec {

void Builder::OperatorCall::bindOutputs(ArrayRef<Tensor *> Outputs) {
  auto Free =
      llvm::filter_to_vector(llvm::seq(Tensors.size()),
                             [&](size_t Number) { return !Tensors[Number]; });
  size_t Count = Free.size();
  if (Outputs.size() != Count)
    return fail("there must be " + countOf(Count, "tensor") +
                " on the left, not " + Twine(Outputs.size()));
  for (auto [Number, Array] : llvm::zip_equal(Free, Outputs)) {
    if (Array->Is == Tensor::Kind::Input)
      fail("the input '" + Array->Name + "' cannot be written");
    if (llvm::is_contained(Tensors, Array))
      fail("'" + Array->Name + "' is written, so it can appear only once");
    if (Array->IsAbsent)
      fail("'" + Array->Name + "' is optional, so write it under 'if given(" +
           Array->Name + ")'");
    Tensors[Number] = Array;
  }
}

Tensor &Builder::OperatorCall::addStandIn(size_t Number, ScalarType Type) {
  Tensors[Number] = &Caller.Tensors.emplace_back(
      Tensor{Tensor::Kind::Temp, Callee.Tensors[Number].Name, Type});
  return *Tensors[Number];
}

void Builder::OperatorCall::bindInput(size_t Number, const Item &Given) {
  const TensorDecl &Declared = Callee.Tensors[Number];
  std::string Role = "'" + Declared.Name + "'";
  bool IsTensor = std::holds_alternative<Tensor *>(Given);
  if (!IsTensor && Declared.Role == OPKILN_TENSOR_OR_COUNT) {
    addStandIn(Number, ScalarType::Int64).Extents = {
        Caller.toAxis(Given, Role)};
    return;
  }
  if (!IsTensor && Declared.Role == OPKILN_TENSOR_OR_SCALAR) {
    ScalarType Type = Declared.Partner == OPKILN_FLOAT64 ? ScalarType::Float64
                                                         : ScalarType::Int64;
    const auto *Typed = std::get_if<Scalar>(&Given);
    Scalars[Number] = {Type, Caller.coerce(Given, Type, Role),
                       Typed ? Typed->From : Origin()};
    addStandIn(Number, Type);
    return;
  }
  Tensor *Array = Tensors[Number] = Caller.getTensor(Given, Role);
  if (Array && !Array->IsWritten)
    fail("'" + Array->Name + "' is read before anything writes it");
  if (Array && Array->IsAbsent && !Declared.isOptional())
    fail("'" + Array->Name + "' is optional, so pass it under 'if given(" +
         Array->Name + ")'");
}

Item Builder::OperatorCall::takeParam(const Param &Declared,
                                      const Item &Given) {
  std::string Role = "'" + Declared.Name + "'";
  if (Declared.Kind == OPKILN_PARAM_SHAPE)
    return Caller.toShape(Given);
  if (Declared.Kind == OPKILN_PARAM_DTYPE)
    return Caller.getType(Given, Role);
  if (Declared.Kind != OPKILN_PARAM_AXIS)
    return Given;
  std::optional<int64_t> Position =
      getConstant(Caller.coerce(Given, ScalarType::Int64, Role));
  if (!Position)
    fail(Role + " must be known at compile time");
  else if (*Position < -OPKILN_MAX_RANK || *Position >= OPKILN_MAX_RANK)
    fail(Role + " is " + Twine(*Position) + ", but a tensor has at most " +
         Twine(int{OPKILN_MAX_RANK}) + " axes");
  return Literal{WideInt{Position.value_or(0)}};
}

Item Builder::OperatorCall::takeDefault(const Param &Declared) {
  if (const auto *Real = std::get_if<double>(&Declared.Default))
    return Literal{*Real};
  const auto *Integer = std::get_if<int64_t>(&Declared.Default);
  if (!Integer) {
    fail("'" + Declared.Name + "' is missing");
    return {};
  }
  if (Declared.Kind == OPKILN_PARAM_ENUM)
    return Declared.Choices[*Integer];
  if (Declared.Kind == OPKILN_PARAM_BOOL)
    return Scalar{ScalarType::Bool, Ops.flag(*Integer != 0)};
  return Literal{WideInt{*Integer}};
}

auto Builder::OperatorCall::evaluateArguments(const Expr &Call) -> Arguments {
  SmallVector<StringRef> Names = Callee.getArgumentNames();
  auto IsInput = [&](StringRef Name) {
    return llvm::any_of(Callee.getInputs(), [&](const TensorDecl &Input) {
      return Input.Name == Name;
    });
  };
  Arguments Given;
  for (auto [Position, Argument] : llvm::enumerate(Call.arguments())) {
    SaveAndRestore Place(Ops.Place, Argument->Place);
    bool IsNamed = Argument->Is == Expr::Kind::Keyword;
    size_t Number =
        IsNamed ? llvm::find(Names, Argument->Text) - Names.begin() : Position;
    if (Number >= Names.size() && IsNamed)
      fail("there is no argument '" + Argument->Text + "'" +
           suggest(Argument->Text, Names));
    else if (Number >= Names.size())
      fail("there are more arguments than (" + llvm::join(Names, ", ") + ")");
    else if (Given.contains(Names[Number]))
      fail("'" + Names[Number] + "' is given twice");
    if (Diag.failed())
      return {};
    const Expr &Value = IsNamed ? Argument->head() : *Argument;
    Item Result = IsInput(Names[Number]) ? Caller.evaluate(Value)
                                         : Caller.evaluateArgument(Value);
    Given[Names[Number]] = {std::move(Result), Argument->Place};
  }

  for (const TensorDecl &Input : Callee.getInputs())
    if (!Given.contains(Input.Name) && !Input.isOptional())
      fail("'" + Input.Name + "' is missing");
  for (const Param &Declared : Callee.Params)
    if (!Given.contains(Declared.Name) && Declared.Kind != OPKILN_PARAM_SHAPE &&
        Declared.Kind != OPKILN_PARAM_DTYPE)
      Given[Declared.Name] = {takeDefault(Declared), Ops.Place};
  return Given;
}

const Spec &Builder::OperatorCall::pickForm(const Arguments &Given) const {
  auto IsTensor = [&](const Param &Declared) {
    return Declared.MayBeTensor &&
           std::holds_alternative<Tensor *>(Given.lookup(Declared.Name).first);
  };
  return llvm::any_of(Callee.Params, IsTensor) ? *Callee.TensorForm : Callee;
}

void Builder::OperatorCall::bindArguments(const Arguments &Given) {
  for (auto [Number, Input] : llvm::enumerate(Callee.getInputs())) {
    auto Found = Given.find(Input.Name);
    if (Found == Given.end()) {
      addStandIn(Number, ScalarType::Int64).IsAbsent = true;
    } else {
      SaveAndRestore Place(Ops.Place, Found->second.second);
      bindInput(Number, Found->second.first);
    }
    if (Diag.failed())
      return;
    if (Tensors[Number]->IsAbsent)
      Absent |= uint64_t{1} << Number;
    if (Input.isOptional() &&
        isAbsent(Absent, Number) != isAbsent(Absent, Input.Partner))
      fail("give both '" + Callee.Tensors[Input.Partner].Name + "' and '" +
           Input.Name + "', or neither");
  }
  for (auto [Declared, Bound] : llvm::zip(Callee.Params, Params))
    if (auto Found = Given.find(Declared.Name); Found != Given.end()) {
      SaveAndRestore Place(Ops.Place, Found->second.second);
      Bound = takeParam(Declared, Found->second.first);
    }
  for (auto [Number, Output] : llvm::enumerate(Callee.Tensors)) {
    if (!Output.isOnRequest())
      continue;
    std::string Role = "'" + Callee.Params[Output.Partner].Name + "'";
    Value Wanted =
        Caller.coerce(*Params[Output.Partner], ScalarType::Bool, Role);
    if (isTrue(Wanted))
      continue;
    if (!isFalse(Wanted))
      fail(Role + " must be known at compile time");
    addStandIn(Number, ScalarType::Int64).IsAbsent = true;
    Absent |= uint64_t{1} << Number;
  }
}

void Builder::OperatorCall::checkAccumulation() {
  for (auto [Declared, Array] : llvm::zip(Callee.Tensors, Tensors)) {
    if (Declared.Role != OPKILN_TENSOR_ACCUMULATED)
      continue;
    const Item &Request = *Params[Declared.Partner];
    const std::string &Name = Callee.Params[Declared.Partner].Name;
    if (Array->Role == OPKILN_TENSOR_ACCUMULATED && !Array->IsWritten) {
      int32_t Own = Caller.Result.Tensors[Array->Index].Partner;
      const auto *Passed = std::get_if<EnumValue>(&Request);
      if (!Passed || Passed->Param != Own)
        fail("'" + Array->Name + "' accumulates, so pass " + Name + " = " +
             Caller.Result.Params[Own].Name);
      Caller.Accumulated.push_back(Array);
    } else if (!Array->IsWritten &&
               !isIdentical(Request, std::string("write"))) {
      fail("'" + Name + "' must be \"write\", since '" + Array->Name +
           "' has no values to add to");
    }
  }
}

Value Builder::OperatorCall::encodeChoice(const Param &Declared,
                                          const Item &Given) {
  auto Encode = [&](StringRef Choice) {
    auto Found = llvm::find(Declared.Choices, Choice);
    if (Found == Declared.Choices.end())
      fail("'" + Declared.Name + "' has no choice \"" + Choice +
           "\"; its choices are " + llvm::join(Declared.Choices, ", "));
    return Ops.index(Found - Declared.Choices.begin());
  };
  if (const auto *Word = std::get_if<std::string>(&Given))
    return Encode(*Word);
  const auto *Enum = std::get_if<EnumValue>(&Given);
  if (!Enum) {
    fail("'" + Declared.Name + "' must be a string or an enum, but is " +
         describe(Given));
    return Ops.index(0);
  }
  ArrayRef<std::string> Own = Caller.Result.Params[Enum->Param].Choices;
  Value Code = Encode(Own.front());
  for (const std::string &Choice : Own.drop_front())
    Code = Ops.select(Caller.isChoice(*Enum, Choice), Encode(Choice), Code);
  return Code;
}

Value Builder::OperatorCall::encodeParam(const Param &Declared,
                                         const Item &Given) {
  std::string Role = "'" + Declared.Name + "'";
  if (Declared.Kind == OPKILN_PARAM_ENUM)
    return encodeChoice(Declared, Given);
  if (Declared.Kind == OPKILN_PARAM_INT)
    return Caller.coerce(Given, ScalarType::Int64, Role);
  if (Declared.Kind == OPKILN_PARAM_BOOL)
    return Ops.convert(
        {ScalarType::Bool, Caller.coerce(Given, ScalarType::Bool, Role)},
        ScalarType::Int64);
  if (Declared.Kind != OPKILN_PARAM_FLOAT)
    return Ops.index(0);

  Scalar Real{ScalarType::Float64,
              Caller.coerce(Given, ScalarType::Float64, Role)};
  // The runtime has already checked the caller's own parameters.
  if (!isa<BlockArgument>(Real.IR)) {
    Value Zero = Ops.apply(BinaryOp::Subtract, Real.Type, Real.IR, Real.IR);
    Caller.addCheck(
        Ops.apply(BinaryOp::Equal, Real.Type, Zero, Zero), "parameter_finite",
        Callee.Name + ": " + Declared.Name + " is {}, but must be finite",
        Real);
  }
  return Real.IR;
}

} // namespace opkiln::spec
