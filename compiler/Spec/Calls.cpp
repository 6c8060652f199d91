// Picks overloads, and inlines functions and constants.
#include "compiler/Spec/Builder.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using llvm::SaveAndRestore;

namespace opkiln::spec {
namespace {

/// Higher is better. A literal prefers the type that it would have alone.
std::optional<unsigned> rateArgument(const Definition::Parameter &Parameter,
                                     const Item &Given) {
  std::optional<ScalarType> Type =
      Parameter.Type ? parseScalarType(Parameter.Type->Text) : std::nullopt;
  if (!Type)
    return 0;
  if (const auto *Typed = std::get_if<Scalar>(&Given))
    return Typed->Type == Type ? std::optional(3) : std::nullopt;
  const auto *Number = std::get_if<Literal>(&Given);
  if (!Number || !(Number->isInteger() ? isNumber : isFloat)(*Type))
    return std::nullopt;
  if (Number->isInteger() && Type == ScalarType::Int64)
    return 3;
  return Type == ScalarType::Float64 ? 2 : 1;
}

std::optional<unsigned> rateCall(const Definition &Function,
                                 const Items &Arguments) {
  if (Function.Parameters.size() != Arguments.size())
    return std::nullopt;
  unsigned Total = 0;
  for (auto [Parameter, Given] : llvm::zip(Function.Parameters, Arguments)) {
    std::optional<unsigned> Rating = rateArgument(Parameter, Given);
    if (!Rating)
      return std::nullopt;
    Total += *Rating;
  }
  return Total;
}

std::string describeParameters(const Definition *Function) {
  auto Describe = [](const Definition::Parameter &Parameter) {
    return Parameter.Name.Text +
           (Parameter.Type ? ": " + Parameter.Type->Text : "");
  };
  return "(" +
         llvm::join(llvm::map_to_vector(Function->Parameters, Describe), ", ") +
         ")";
}

} // namespace

Items Builder::evaluateCall(const Expr &Node) {
  if (const Spec *Found = findOperator(Node))
    return callOperator(*Found, Node);
  Item Target = evaluate(Node.head());
  Items Arguments;
  for (const Expr *Argument : Node.arguments())
    Arguments.push_back(evaluate(*Argument));
  return call(Target, std::move(Arguments));
}

Items Builder::call(const Item &Target, Items Arguments) {
  if (Diag.failed())
    return {Item()};
  if (std::holds_alternative<TypeValue>(Target))
    return {checkCount(Arguments, 1) ? convert(Target, Arguments[0]) : Item()};
  const auto *Function = std::get_if<Callee>(&Target);
  if (!Function)
    return {fail(describe(Target) + " cannot be called")};
  if (!Function->Definitions && Function->Name == "once")
    return callOnce(std::move(Arguments));
  if (!Function->Definitions)
    return callBuiltin(Function->Name, Arguments);
  const Definition *Picked = pickOverload(*Function, Arguments);
  if (!Picked)
    return {Item()};
  for (auto [Parameter, Given] : llvm::zip(Picked->Parameters, Arguments))
    if (Parameter.Type && std::holds_alternative<Literal>(Given))
      Given = convert(*TypeValue::parse(Parameter.Type->Text), Given);
  if (!Function->Closure)
    return inlineDefinition(*Picked, std::move(Arguments));
  const Closure &Made = Closures[*Function->Closure];
  if (Here.Is == Level::Sealed && !Made.IsSealed)
    return {fail("the function of a draw sees only its words, so it cannot be "
                 "a closure")};
  return inlineDefinition(*Picked, std::move(Arguments), &Made.Sees);
}

// It never leaves the function that made it, so what it sees stays in reach.
Item Builder::makeClosure(const Definition &Defined) {
  checkParameters(Defined, Diag);
  SaveAndRestore Names(Current.Names);
  // Each variable is copied.
  Size += State.Local.Variables.size();
  for (const Binding *Local = Current.Names; Local; Local = Local->Outer)
    if (Local->Variable && findLocal(Local->Name) == Local)
      bind(Local->Name, State.Local.Variables[*Local->Variable]);
  Closures.push_back(
      {{&Defined}, {Current.Home, Current.Names}, Here.Is == Level::Sealed});
  return Callee{Defined.Name.Text, &Closures.back().Self, Closures.size() - 1};
}

const Definition *Builder::pickOverload(const Callee &Function,
                                        const Items &Arguments) {
  Overloads Best;
  unsigned BestRating = 0;
  for (const Definition *Candidate : *Function.Definitions) {
    std::optional<unsigned> Rating = rateCall(*Candidate, Arguments);
    if (!Rating || *Rating < BestRating)
      continue;
    if (*Rating > BestRating)
      Best.clear();
    Best.push_back(Candidate);
    BestRating = *Rating;
  }
  if (Best.size() == 1)
    return Best.front();

  auto List = [](const Overloads &Set, StringRef Separator) {
    return llvm::join(llvm::map_to_vector(Set, describeParameters), Separator);
  };
  if (Best.empty())
    fail("'" + Function.Name + "' takes " +
         List(*Function.Definitions, " or ") + ", but got (" +
         llvm::join(llvm::map_to_vector(Arguments, describe), ", ") + ")");
  else
    fail("this call of '" + Function.Name + "' fits " + List(Best, " and ") +
         " equally well");
  return nullptr;
}

LocalFlow Builder::startLocalFlow(std::vector<Scalar> Variables) {
  return {std::move(Variables), Ops.flag(false), Ops.flag(false)};
}

Items Builder::runUntilReturn(const Statements &Body) {
  SaveAndRestore CanReturn(Current.CanReturn, true);
  run(Body);
  Items Results = State.Local.Results.value_or(Items());
  if (!Results.empty() && !isTrue(State.Local.Returned))
    fail("some paths return a value, but others reach the end without one");
  return Results;
}

Items Builder::inlineDefinition(const Definition &Defined, Items Arguments,
                                const Scope *Sees) {
  if (llvm::is_contained(Inlining, &Defined))
    return {fail("'" + Defined.Name.Text +
                 "' is recursive, but everything is inlined")};
  Inlining.push_back(&Defined);
  Diag.CallSites.push_back(Ops.Place);
  SaveAndRestore Place(Ops.Place, Defined.Name.Place);
  SaveAndRestore Visible(Current, Sees ? *Sees : Scope{Defined.Home});
  SaveAndRestore Local(State.Local, startLocalFlow({}));
  for (auto [Parameter, Given] : llvm::zip(Defined.Parameters, Arguments))
    bind(Parameter.Name.Text, std::move(Given));

  Items Results;
  if (Defined.Value) {
    SaveAndRestore Sealed(Here.Is, Level::Sealed);
    Results = {evaluate(*Defined.Value)};
  } else {
    Results = runUntilReturn(Defined.Body);
  }
  Diag.CallSites.pop_back();
  Inlining.pop_back();
  return Results;
}

} // namespace opkiln::spec
