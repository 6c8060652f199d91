// Runs lists of statements, and the statements that build no region.
#include "compiler/Spec/Builder.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using llvm::SaveAndRestore;

namespace opkiln::spec {

void Builder::run(ArrayRef<const Stmt *> Body, Action Then) {
  SaveAndRestore Names(Current.Names);
  SaveAndRestore Nested(Nesting, Nesting + 1);
  while (!Body.empty()) {
    const Stmt &Node = *Body.consume_front();
    SaveAndRestore Place(Ops.Place, Node.Place);
    if (!admitNode())
      return;
    auto Rest = [&, Visible = Current.Names] {
      SaveAndRestore Inner(Current.Names, Visible);
      run(Body, Then);
    };
    if (Node.Is != Stmt::Kind::If)
      execute(Node);
    else if (executeIf(Node, Rest))
      return;
    if (!isFalse(State.Local.Exited))
      return unlessExited([&] { run(Body, Then); });
  }
  Then();
}

void Builder::execute(const Stmt &Node) {
  switch (Node.Is) {
  case Stmt::Kind::Let:
  case Stmt::Kind::Var:
    return executeDeclaration(Node);
  case Stmt::Kind::Assign:
    return executeAssignment(Node);
  case Stmt::Kind::While:
    return executeWhile(Node);
  case Stmt::Kind::Loop:
    return executeLoop(Node);
  case Stmt::Kind::For:
    return executeFor(Node);
  case Stmt::Kind::Kernel:
    return executeKernel(Node);
  case Stmt::Kind::Parallel:
    return executeParallel(Node);
  case Stmt::Kind::Break:
  case Stmt::Kind::Return:
    return executeExit(Node);
  case Stmt::Kind::Require:
    return executeRequire(Node.Required);
  case Stmt::Kind::Temp:
    return executeTemp(Node);
  case Stmt::Kind::Scratch:
    return executeScratch(Node);
  default:
    evaluateAll(Node.Values);
  }
}

void Builder::executeDeclaration(const Stmt &Node) {
  Items Values = evaluateAll(Node.Values);
  if (!checkCount(Values, Node.Names.size()))
    return;
  for (auto [Index, Name, Given] : llvm::enumerate(Node.Names, Values)) {
    checkNewName(Name, Diag);
    for (const Identifier &Earlier : ArrayRef(Node.Names).take_front(Index))
      if (Earlier.Text == Name.Text && Name.Text != "_")
        Diag.error(Name.Place, "duplicate name '" + Name.Text + "'");
    bind(Name.Text, Given);
    if (Node.Is == Stmt::Kind::Let)
      continue;
    Scalar First = toScalar(Given, "a variable");
    Bindings.back().Variable = State.Local.Variables.size();
    State.Local.Variables.push_back({First.Type, First.IR});
  }
}

void Builder::assignVariable(const Expr &Target, const Item &Given,
                             std::optional<BinaryOp> Combine) {
  Item Old = evaluate(Target);
  const Binding *Local = findLocal(Target.Text);
  if (!Local || !Local->Variable)
    fail("'" + Target.Text + "' cannot be assigned; only a 'var' can");
  else if (*Local->Variable < Current.FirstAssignable)
    fail("'" + Target.Text + "' cannot be assigned here: it is declared " +
         "outside the enclosing map, kernel or parallel loop");
  else {
    Scalar &Variable = State.Local.Variables[*Local->Variable];
    Variable.IR = coerce(Combine ? combine(*Combine, Old, Given) : Given,
                         Variable.Type, "the value for '" + Target.Text + "'");
  }
}

void Builder::executeAssignment(const Stmt &Node) {
  if (Here.Is == Level::Host && Node.Targets[0]->Is == Expr::Kind::Index)
    return executeMap(Node);
  if (assignTensors(Node))
    return;
  if (Node.Values.empty()) {
    fail("only the right side of a map can be a block");
    return;
  }
  // Every index is evaluated before anything is assigned.
  SmallVector<std::optional<Access>, 1> Elements;
  Items Values = evaluateAll(Node.Values);
  if (!checkCount(Values, Node.Targets.size()))
    return;
  for (const Expr *Target : Node.Targets) {
    SaveAndRestore Place(Ops.Place, Target->Place);
    bool IsElement = Target->Is == Expr::Kind::Index;
    if (IsElement && Here.Is != Level::Tile && Here.Is != Level::Parallel)
      fail("a map writes only the elements on its left side");
    Elements.push_back(IsElement ? evaluateAccess(*Target) : std::nullopt);
  }
  for (auto [Target, Element, Given] :
       llvm::zip(Node.Targets, Elements, Values)) {
    SaveAndRestore Place(Ops.Place, Target->Place);
    if (Element)
      store(*Element, Node.Combine
                          ? combine(*Node.Combine, load(*Element), Given)
                          : Given);
    else
      assignVariable(*Target, Given, Node.Combine);
  }
}

void Builder::executeExit(const Stmt &Node) {
  if (Node.Is == Stmt::Kind::Break) {
    if (Current.Breaks)
      Current.Breaks->HasBreak = true;
    else
      fail("'break' needs an enclosing 'while', 'loop' or 'for'");
  } else {
    if (!Current.CanReturn)
      fail("'return' leaves a function or the block of a map, but not a body, "
           "a kernel or a parallel loop");
    Items Results = evaluateAll(Node.Values);
    for (const Item &Given : Results)
      if (const auto *Function = std::get_if<Callee>(&Given);
          Function && Function->Closure)
        fail("a closure can be passed to a function, but not returned");
    State.Local.Results = std::move(Results);
    State.Local.Returned = Ops.flag(true);
  }
  State.Local.Exited = Ops.flag(true);
}

} // namespace opkiln::spec
