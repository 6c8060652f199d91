// Binds the arguments and types of a call of an operator.
#include "compiler/Spec/OperatorCall.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using llvm::SaveAndRestore;

namespace opkiln::spec {
namespace {

std::string describeDTypes(const TypeValue &Type) {
  if (!Type.DTypes)
    return getName(Type.Compute).str();
  return llvm::join(llvm::map_to_vector(getMembers(Type.DTypes), getDTypeName),
                    " or ");
}

} // namespace

const Spec *Builder::findOperator(const Expr &Node) {
  if (Node.Is != Expr::Kind::Call || Node.head().Is != Expr::Kind::Name)
    return nullptr;
  const std::string &Name = Node.head().Text;
  if (findLocal(Name) || Current.Home->Visible.contains(Name) ||
      TypeValue::parse(Name) || llvm::is_contained(getBuiltinNames(), Name))
    return nullptr;
  const Spec *Found =
      Operators.find({Name, Node.Place}, Current.Home->Path, Diag);
  if (!Found && !Diag.failed())
    failUnknown(Name, Operators.list(Current.Home->Path));
  return Found;
}

Items Builder::callOperator(const Spec &Callee, const Expr &Call,
                            ArrayRef<Tensor *> Outputs) {
  SaveAndRestore Place(Ops.Place, Call.Place);
  if (!checkAtTop("a call of an operator"))
    return {Item()};
  for (const std::string &File : Callee.Files)
    if (!llvm::is_contained(Result.Files, File))
      Result.Files.push_back(File);
  return OperatorCall(*this, Callee).build(Call, Outputs);
}

bool Builder::assignTensors(const Stmt &Node) {
  SmallVector<Tensor *> Targets;
  for (const Expr *Target : Node.Targets)
    if (const Binding *Local =
            Target->Is == Expr::Kind::Name ? findLocal(Target->Text) : nullptr)
      if (Tensor *const *Array = std::get_if<Tensor *>(&Local->Content))
        Targets.push_back(*Array);
  if (Targets.size() != Node.Targets.size())
    return false;
  if (const Spec *Callee = Node.Values.size() == 1 && !Node.Combine
                               ? findOperator(*Node.Values[0])
                               : nullptr)
    callOperator(*Callee, *Node.Values[0], Targets);
  else
    fail("only a call of an operator can be assigned to the whole of '" +
         Targets[0]->Name + "'; a map names an index for each dimension");
  return true;
}

// Shape and dtype parameters have a value only where they are passed on.
Item Builder::evaluateArgument(const Expr &Argument) {
  if (Argument.Is != Expr::Kind::Name || findLocal(Argument.Text) ||
      Current.Home != &Code.Home)
    return evaluate(Argument);
  for (const Param &Own : Result.Params) {
    if (Own.Name != Argument.Text)
      continue;
    if (Own.Kind == OPKILN_PARAM_DTYPE)
      return Types[Own.Binds];
    if (Own.Kind == OPKILN_PARAM_SHAPE) {
      SaveAndRestore Names(Current.Names, OperatorNames);
      return lookUp(Result.Dimensions[Own.Binds].Name);
    }
    fail("an axis must be known at compile time, but '" + Own.Name +
         "' is a parameter");
  }
  return evaluate(Argument);
}

Shape Builder::toShape(const Item &Given) {
  if (const auto *Whole = std::get_if<Shape>(&Given))
    return *Whole;
  const auto *Typed = std::get_if<Scalar>(&Given);
  return {{{ScalarType::Int64, coerce(Given, ScalarType::Int64, "an extent"),
            Typed ? Typed->From : Origin()}}};
}

Item Builder::evaluateShape(const Expr &Node) {
  Shape Joined;
  for (const Expr *Part : Node.Operands)
    Joined.Extents.append(toShape(evaluateArgument(*Part)).Extents);
  return Joined;
}

Item Builder::buildShape(StringRef /*Name*/, const Items &Arguments) {
  Tensor *Array = getTensor(Arguments[0], "the argument of 'shape'");
  return Array ? Shape{Array->Extents} : Item();
}

void Builder::OperatorCall::fail(const Twine &Problem) {
  Caller.fail("in this call of '" + Callee.Name + "', " + Problem);
}

void Builder::OperatorCall::bindOutputs(ArrayRef<Tensor *> Outputs) {
  size_t Count = Tensors.size() - Callee.NumInputs;
  if (Outputs.size() != Count)
    return fail("there must be " + countOf(Count, "tensor") +
                " on the left, not " + Twine(Outputs.size()));
  for (auto [Number, Array] : llvm::enumerate(Outputs)) {
    if (Array->Is == Tensor::Kind::Input)
      fail("the input '" + Array->Name + "' cannot be written");
    if (llvm::is_contained(Tensors, Array))
      fail("'" + Array->Name + "' is written, so it can appear only once");
    Tensors[Callee.NumInputs + Number] = Array;
  }
}

void Builder::OperatorCall::bindInput(size_t Number, const Expr &Argument) {
  Tensor *Array = Tensors[Number] = Caller.getTensor(
      Caller.evaluate(Argument), "'" + Callee.Tensors[Number].Name + "'");
  if (Array && !Array->IsWritten)
    fail("'" + Array->Name + "' is read before anything writes it");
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
  return takeParam(Declared, Literal{WideInt{*Integer}});
}

void Builder::OperatorCall::bindArguments(const Expr &Call) {
  SmallVector<StringRef> Names;
  for (const TensorDecl &Input :
       ArrayRef(Callee.Tensors).take_front(Callee.NumInputs))
    Names.push_back(Input.Name);
  for (const Param &Declared : Callee.Params)
    Names.push_back(Declared.Name);

  std::vector<bool> IsGiven(Names.size());
  for (auto [Position, Argument] : llvm::enumerate(Call.arguments())) {
    SaveAndRestore Place(Ops.Place, Argument->Place);
    bool IsNamed = Argument->Is == Expr::Kind::Keyword;
    size_t Number =
        IsNamed ? llvm::find(Names, Argument->Text) - Names.begin() : Position;
    if (Number >= Names.size() && IsNamed)
      return fail("there is no argument '" + Argument->Text + "'" +
                  suggest(Argument->Text, Names));
    if (Number >= Names.size())
      return fail("there are more arguments than (" + llvm::join(Names, ", ") +
                  ")");
    if (IsGiven[Number])
      return fail("'" + Names[Number] + "' is given twice");
    IsGiven[Number] = true;
    const Expr &Given = IsNamed ? Argument->head() : *Argument;
    if (Number < Callee.NumInputs) {
      bindInput(Number, Given);
      continue;
    }
    Number -= Callee.NumInputs;
    Params[Number] =
        takeParam(Callee.Params[Number], Caller.evaluateArgument(Given));
  }

  for (unsigned Number = 0; Number < Callee.NumInputs; ++Number)
    if (!IsGiven[Number])
      fail("'" + Names[Number] + "' is missing");
  for (auto [Declared, Given] : llvm::zip(Callee.Params, Params))
    if (!Given && Declared.Kind != OPKILN_PARAM_SHAPE &&
        Declared.Kind != OPKILN_PARAM_DTYPE)
      Given = takeDefault(Declared);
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

void Builder::OperatorCall::bindType(int32_t Variable, const TypeValue &Type,
                                     StringRef Source) {
  const TypeVariable &Declared = Callee.TypeVariables[Variable];
  std::optional<TypeValue> &Known = Types[Variable];
  if (!Type.DTypes || (Type.DTypes & ~Declared.Allowed))
    fail("'" + Source + "' can be " + describeDTypes(Type) + ", but must be " +
         describeDTypes({Type.Compute, Declared.Allowed}));
  else if (!Known)
    Known = Type;
  else if (!isTrue(Caller.areEqual(*Known, Type)))
    fail("'" + Source + "' is " + describeDTypes(Type) +
         ", but must always have the dtype of the other uses of '" +
         Declared.Name + "', which is " + describeDTypes(*Known));
}

void Builder::OperatorCall::bindTypes() {
  for (auto [Declared, Array] : llvm::zip(Callee.Tensors, Tensors))
    if (Array)
      bindType(Declared.TypeVariable, Array->Type, Array->Name);
  for (auto [Declared, Given] : llvm::zip(Callee.Params, Params))
    if (Given && Declared.Kind == OPKILN_PARAM_DTYPE)
      bindType(Declared.Binds, std::get<TypeValue>(*Given), Declared.Name);
  for (auto [Declared, Known] : llvm::zip(Callee.TypeVariables, Types)) {
    if (!Known && Declared.Fallback)
      Known = TypeValue::parse(getDTypeName(Declared.Fallback));
    if (!Known)
      fail("nothing gives the type '" + Declared.Name + "'");
  }
}

// An "any" variable only moves elements, so it can as well move the caller's
// computed values, whatever width they have in memory.
bool Builder::OperatorCall::serves(const TypeValue &Own,
                                   const TypeValue &Given) const {
  bool HasItsDTypes = !(Given.DTypes & ~Own.DTypes);
  if (!isOpaque(Own.Compute))
    return HasItsDTypes;
  return getWidth(Own.Compute) == std::max(getWidth(Given.Compute), 8U) &&
         (HasItsDTypes || !Callee.ComparesAnyType);
}

void Builder::OperatorCall::pickVariant() {
  auto ServesAll = [&](const Variant &Own) {
    return llvm::equal(Own, Types, [&](const auto &Type, const auto &Given) {
      return serves(Type, *Given);
    });
  };
  VariantNumber = llvm::find_if(Callee.VariantTypes, ServesAll) -
                  Callee.VariantTypes.begin();
  if (VariantNumber < Callee.VariantTypes.size())
    return;
  for (auto [Number, Given] : llvm::enumerate(Types))
    if (llvm::none_of(Callee.VariantTypes, [&](const Variant &Own) {
          return serves(Own[Number], *Given);
        }))
      fail("'" + Callee.TypeVariables[Number].Name + "' can be " +
           describeDTypes(*Given) + ", for which '" + Callee.Name +
           "' has different code; give the caller's type variable fewer "
           "dtypes or other compute types");
}

void Builder::OperatorCall::declareResults() {
  for (auto [Declared, Array] : llvm::zip(Callee.Tensors, Tensors)) {
    if (Array)
      continue;
    const TypeValue &Type = *Types[Declared.TypeVariable];
    Array = &Caller.Tensors.emplace_back(
        Tensor{Tensor::Kind::Temp, Callee.Name + "(...)", Type.Compute});
    Array->Type = Type;
    for (int32_t Dimension : Declared.Dimensions)
      Array->Extents.append(*Runs[Dimension]);
    Caller.allocate(*Array);
  }
}

Items Builder::OperatorCall::build(const Expr &Call,
                                   ArrayRef<Tensor *> Outputs) {
  bindArguments(Call);
  if (!Outputs.empty())
    bindOutputs(Outputs);
  for (auto Step : {&OperatorCall::bindTypes, &OperatorCall::pickVariant,
                    &OperatorCall::bindDimensions, &OperatorCall::checkSums,
                    &OperatorCall::checkAxes, &OperatorCall::declareResults,
                    &OperatorCall::copyBody})
    if (!Diag.failed())
      (this->*Step)();
  if (Diag.failed())
    return {Item()};
  Items Results;
  for (Tensor *Output : ArrayRef(Tensors).drop_front(Callee.NumInputs)) {
    Output->IsWritten = true;
    Results.push_back(Output);
  }
  return Results;
}

} // namespace opkiln::spec
