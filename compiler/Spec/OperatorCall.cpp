// Finds the operator that a body calls, and the variant for the call's types.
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
  Result.addFiles(Callee.Files);
  OperatorCall Plain(*this, Callee);
  OperatorCall::Arguments Given = Plain.evaluateArguments(Call);
  if (Diag.failed())
    return {Item()};
  return OperatorCall(*this, Plain.pickForm(Given)).build(Given, Outputs);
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
      if (Own.Tensor >= 0)
        return Shape{Tensors[Own.Tensor].Extents};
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

Scalar Builder::toAxis(const Item &Given, const Twine &Role) {
  Scalar Size = toShape(toScalar(Given, Role)).Extents[0];
  if (isGroup(Size))
    Size.From = {};
  return Size;
}

Item Builder::evaluateShape(const Expr &Node) {
  Shape Joined;
  for (const Expr *Part : Node.Operands)
    Joined.Extents.append(toShape(evaluateArgument(*Part)).Extents);
  if (Joined.Extents.size() > OPKILN_MAX_RANK)
    return fail("this shape has " + Twine(Joined.Extents.size()) +
                " dimensions, but the limit is " + Twine(int{OPKILN_MAX_RANK}));
  return Joined;
}

Item Builder::buildShape(StringRef /*Name*/, const Items &Arguments) {
  Tensor *Array = getTensor(Arguments[0], "the argument of 'shape'");
  return Array ? Shape{Array->Extents} : Item();
}

void Builder::OperatorCall::fail(const Twine &Problem) {
  Caller.fail("in this call of '" + Callee.getPublicName() + "', " + Problem);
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
    if (Array && !Array->IsAbsent)
      bindType(Declared.TypeVariable, Array->Type, Array->Name);
  for (auto [Declared, Given] : llvm::zip(Callee.Params, Params))
    if (Given && Declared.Kind == OPKILN_PARAM_DTYPE)
      bindType(Declared.Binds, std::get<TypeValue>(*Given), Declared.Name);
  for (auto [Number, Declared, Known] :
       llvm::enumerate(Callee.TypeVariables, Types)) {
    if (!isUsed(Callee, static_cast<int32_t>(Number), Absent)) {
      Known.reset();
      continue;
    }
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
  auto Serves = [&](const auto &Own, const auto &Given) {
    return !Given || serves(Own, *Given);
  };
  for (; VariantNumber < Callee.VariantTypes.size(); ++VariantNumber)
    if (Callee.VariantAbsences[VariantNumber] == Absent &&
        llvm::equal(Callee.VariantTypes[VariantNumber], Types, Serves))
      return;
  for (auto [Number, Given] : llvm::enumerate(Types))
    if (llvm::none_of(Callee.VariantTypes, [&](const auto &Own) {
          return Serves(Own[Number], Given);
        }))
      fail("'" + Callee.TypeVariables[Number].Name + "' can be " +
           describeDTypes(*Given) + ", for which '" + Callee.getPublicName() +
           "' has different code; give the caller's type variable fewer "
           "dtypes or other compute types");
}

void Builder::OperatorCall::declareResults() {
  for (auto [Declared, Array] : llvm::zip(Callee.Tensors, Tensors)) {
    if (Array)
      continue;
    const TypeValue &Type = *Types[Declared.TypeVariable];
    Array = &Caller.Tensors.emplace_back(Tensor{
        Tensor::Kind::Temp, Callee.getPublicName() + "(...)", Type.Compute});
    Array->Type = Type;
    for (int32_t Dimension : Declared.Dimensions)
      Array->Extents.append(*Runs[Dimension]);
    Caller.allocate(*Array);
  }
}

Items Builder::OperatorCall::build(const Arguments &Given,
                                   ArrayRef<Tensor *> Outputs) {
  bindArguments(Given);
  if (!Outputs.empty() && !Diag.failed())
    bindOutputs(Outputs);
  for (auto Step : {&OperatorCall::bindTypes, &OperatorCall::pickVariant,
                    &OperatorCall::bindDimensions, &OperatorCall::checkSums,
                    &OperatorCall::checkAxes, &OperatorCall::declareResults,
                    &OperatorCall::checkAccumulation, &OperatorCall::copyBody})
    if (!Diag.failed())
      (this->*Step)();
  if (Diag.failed())
    return {Item()};
  Items Results;
  for (Tensor *Output : ArrayRef(Tensors).drop_front(Callee.NumInputs)) {
    Output->IsWritten = true;
    if (!Output->IsAbsent)
      Results.push_back(Output);
  }
  return Results;
}

} // namespace opkiln::spec
