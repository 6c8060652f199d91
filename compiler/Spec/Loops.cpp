// Builds `loop`, `while` and `for`. Each starts out carrying every variable,
// and then drops those that its body left alone.
#include "compiler/Spec/Builder.h"

#include "compiler/Spec/Limits.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using llvm::SaveAndRestore;

namespace opkiln::spec {
namespace {

/// Whether a `return`, or a `break` of this loop, is written in `Body`.
bool canExit(const Statements &Body, bool OwnsBreaks = true) {
  return llvm::any_of(Body, [&](const Stmt *Node) {
    if (Node->Is == Stmt::Kind::Break)
      return OwnsBreaks;
    bool IsBranch = Node->Is == Stmt::Kind::If;
    return Node->Is == Stmt::Kind::Return ||
           canExit(Node->Body, OwnsBreaks && IsBranch) ||
           canExit(Node->Else, OwnsBreaks);
  });
}

SmallVector<Value *> getValues(Flow &State) {
  SmallVector<Value *> Values;
  for (Scalar &Variable : State.Local.Variables)
    Values.push_back(&Variable.IR);
  if (State.Local.Results)
    for (Item &Given : *State.Local.Results)
      if (auto *Typed = std::get_if<Scalar>(&Given))
        Values.push_back(&Typed->IR);
  Values.append({&State.Local.Exited, &State.Local.Returned, &State.Alive});
  for (Value &Count : llvm::make_second_range(State.Attempts))
    Values.push_back(&Count);
  return Values;
}

/// Replaces each argument that never changes by its first value.
void dropUnchanged(OpenLoop &Loop, ArrayRef<Value *> Held) {
  IRMapping Dropped;
  SmallVector<BlockArgument> Arguments;
  llvm::erase_if(Loop.Values, [&](const OpenLoop::Carried &Entry) {
    if (Entry.Next != Entry.Argument && Entry.Next != Entry.First)
      return false;
    Dropped.map(Entry.Argument, Entry.First);
    Arguments.push_back(Entry.Argument);
    return true;
  });
  for (Value *Each : Held)
    *Each = Dropped.lookupOrDefault(*Each);
  for (OpenLoop::Carried &Entry : Loop.Values)
    Entry.Next = Dropped.lookupOrDefault(Entry.Next);
  for (BlockArgument Argument : Arguments) {
    Argument.replaceAllUsesWith(Dropped.lookup(Argument));
    Loop.Head->eraseArgument(Argument.getArgNumber());
  }
}

SmallVector<Value> getAll(const OpenLoop &Loop,
                          Value OpenLoop::Carried::*Member) {
  return llvm::map_to_vector(Loop.Values, [&](const OpenLoop::Carried &Entry) {
    return Entry.*Member;
  });
}

} // namespace

Value OpenLoop::carry(Value First) {
  BlockArgument Argument = Head->addArgument(First.getType(), First.getLoc());
  Values.push_back({Argument, First, Argument});
  return Argument;
}

void OpenLoop::setNext(Value Argument, Value Next) {
  for (Carried &Entry : Values)
    if (Entry.Argument == Argument)
      Entry.Next = Next;
}

void Builder::openLoop(OpenLoop &Loop) {
  Size += State.Local.Variables.size();
  for (Scalar &Variable : State.Local.Variables)
    Loop.Variables.push_back(Variable.IR = Loop.carry(Variable.IR));
  Loops.push_back(&Loop);
  Ops.setInsertionPointToEnd(Loop.Head.get());
}

void Builder::runLoopBody(OpenLoop &Loop, const Stmt &Node, Value Index) {
  SaveAndRestore Visible(Current);
  Current.Breaks = &Loop;
  if (Index)
    bind(Node.Names[0].Text, Scalar{ScalarType::Int64, Index});
  run(Node.Body);
  State.Local.Variables.resize(Loop.Variables.size());
  if (!State.Local.Results)
    return;
  for (Item &Given : *State.Local.Results) {
    if (auto *Typed = std::get_if<Scalar>(&Given))
      Typed->From = {};
    else if (std::holds_alternative<Tensor *>(Given) ||
             std::holds_alternative<Shape>(Given))
      fail("a loop cannot return a tensor or a shape");
  }
}

void Builder::closeLoop(OpenLoop &Loop, Flow &Exit) {
  for (auto [Argument, Variable] :
       llvm::zip(Loop.Variables, State.Local.Variables))
    Loop.setNext(Argument, Variable.IR);
  for (auto [Site, Argument] : Loop.Attempts) {
    Loop.setNext(Argument, getAttempts(State, Site));
    Exit.Attempts[Site] = getAttempts(Exit, Site);
  }
  Loops.pop_back();
  if (Loops.empty())
    Exit.Attempts.clear();
  Exit.Local.Exited = Exit.Local.Returned;
}

// Until here, `After` and `Exit` use the head's values directly.
void Builder::buildWhile(OpenLoop &Loop, Value Continues,
                         std::unique_ptr<Block> After, Flow Exit) {
  SmallVector<Value *> Held = getValues(Exit);
  Held.push_back(&Continues);
  dropUnchanged(Loop, Held);
  Held.pop_back();
  OpBuilder End(Ops.getContext());
  End.setInsertionPointToEnd(After.get());
  scf::YieldOp::create(End, Ops.loc(), getAll(Loop, &OpenLoop::Carried::Next));

  llvm::SetVector<Value> Forwarded;
  auto Forward = [&](Value Used) {
    if (Used.getParentBlock() == Loop.Head.get() && Forwarded.insert(Used))
      After->addArgument(Used.getType(), Used.getLoc());
    return llvm::find(Forwarded, Used) - Forwarded.begin();
  };
  After->walk([&](Operation *Op) {
    for (OpOperand &Use : Op->getOpOperands())
      if (size_t Index = Forward(Use.get()); Index < Forwarded.size())
        Use.set(After->getArgument(Index));
  });
  for (Value *Each : Held)
    Forward(*Each);
  End.setInsertionPointToEnd(Loop.Head.get());
  scf::ConditionOp::create(End, Ops.loc(), Continues, Forwarded.getArrayRef());

  auto While = scf::WhileOp::create(Ops, Ops.loc(), After->getArgumentTypes(),
                                    getAll(Loop, &OpenLoop::Carried::First));
  IRMapping Results;
  Results.map(Forwarded, While.getResults());
  for (Value *Each : Held)
    *Each = Results.lookupOrDefault(*Each);
  While.getBefore().push_back(Loop.Head.release());
  While.getAfter().push_back(After.release());
  State = std::move(Exit);
}

void Builder::checkTrips(Value IsWithinBound) {
  addCheck(IsWithinBound, "trips_bounded",
           "a loop did not end within " + Twine(MaxTrips) + " trips");
}

void Builder::executeLoop(const Stmt &Node) {
  OpBuilder::InsertPoint Outside = Ops.saveInsertionPoint();
  OpenLoop Loop{.IsBounded = true};
  // `Alive` is not carried: a second trip starts only if it was and is true.
  openLoop(Loop);
  Type Count = Ops.getI32Type();
  Value Trips = Loop.carry(Ops.integer(Count, 0));
  runLoopBody(Loop, Node);
  if (!Loop.HasBreak && !State.Local.Results)
    fail("this loop has no 'break' or 'return', so it never ends");

  Value Next = Ops.fold<arith::AddIOp>(Trips, Ops.integer(Count, 1));
  Loop.setNext(Trips, Next);
  Value Exited = State.Local.Exited;
  checkTrips(Ops.either(Exited, Ops.apply(BinaryOp::Less, ScalarType::UInt32,
                                          Next, Ops.integer(Count, MaxTrips))));
  Value Continues = Ops.both(Ops.invert(Exited), State.Alive);
  Flow Exit = State;
  if (!Loop.HasBreak)
    Exit.Local.Returned = Ops.flag(true);
  closeLoop(Loop, Exit);
  Ops.restoreInsertionPoint(Outside);
  buildWhile(Loop, Continues, std::make_unique<Block>(), std::move(Exit));
}

// A `return` in the body reaches the exit through the head.
void Builder::carryExit(OpenLoop &Loop, LocalFlow &Exit) {
  auto Carry = [&](Value Next) {
    Value Argument = Loop.carry(Ops.integer(Next.getType(), 0));
    Loop.setNext(Argument, Next);
    return Argument;
  };
  Exit.Returned = Carry(State.Local.Returned);
  Exit.Results = State.Local.Results;
  if (Exit.Results)
    for (Item &Given : *Exit.Results)
      if (auto *Typed = std::get_if<Scalar>(&Given))
        Typed->IR = Carry(Typed->IR);
}

Value Builder::evaluateCount(const Stmt &Node) {
  checkNewName(Node.Names[0], Diag);
  return evaluateAs(*Node.Values[0], ScalarType::Int64, "a count");
}

// Also builds a `for` that can exit early, which needs no bound on its trips.
void Builder::executeWhile(const Stmt &Node) {
  bool IsFor = Node.Is == Stmt::Kind::For;
  Value End =
      IsFor ? evaluateCount(Node) : Ops.integer(Ops.getI32Type(), MaxTrips);
  OpBuilder::InsertPoint Outside = Ops.saveInsertionPoint();
  OpenLoop Loop;
  openLoop(Loop);
  Value Trips = Loop.carry(Ops.integer(End.getType(), 0));
  Value Alive = State.Alive = Loop.carry(State.Alive);
  Value Exited =
      canExit(Node.Body) ? Loop.carry(Ops.flag(false)) : Ops.flag(false);

  Value Continues =
      Ops.fold<arith::CmpIOp>(arith::CmpIPredicate::slt, Trips, End);
  if (IsFor) {
    Continues = Ops.both(Continues, Ops.invert(Exited));
    IndexEnds[Trips] = End;
  } else {
    auto Stop = [&] {
      return Items{Scalar{ScalarType::Bool, Ops.flag(false)}};
    };
    auto Test = [&] {
      return Items{
          Scalar{ScalarType::Bool, evaluateCondition(*Node.Values[0])}};
    };
    Value Holds = toScalar(choose(Exited, Stop, Test).front(), "").IR;
    checkTrips(Ops.either(Ops.invert(Holds), Continues));
    Continues = Holds;
  }
  Continues = Ops.both(Continues, State.Alive);
  Flow Exit = State;

  auto After = std::make_unique<Block>();
  Ops.setInsertionPointToEnd(After.get());
  Loop.IsBounded = !IsFor;
  State.Alive = Ops.flag(true);
  runLoopBody(Loop, Node, IsFor ? Trips : Value());
  Loop.setNext(Trips,
               Ops.fold<arith::AddIOp>(Trips, Ops.integer(End.getType(), 1)));
  Loop.setNext(Alive, isTrue(State.Alive) ? Alive : State.Alive);
  Loop.setNext(Exited, State.Local.Exited);
  carryExit(Loop, Exit.Local);
  closeLoop(Loop, Exit);
  IndexEnds.erase(Trips);
  Ops.restoreInsertionPoint(Outside);
  buildWhile(Loop, Continues, std::move(After), std::move(Exit));
}

void Builder::executeFor(const Stmt &Node) {
  if (canExit(Node.Body))
    return executeWhile(Node);
  Value Count = evaluateCount(Node);
  Value End = Ops.select(State.Alive, Count, Ops.index(0));
  OpBuilder::InsertPoint Outside = Ops.saveInsertionPoint();
  OpenLoop Loop;
  Value Index = Loop.Head->addArgument(Count.getType(), Ops.loc());
  IndexEnds[Index] = Count;
  openLoop(Loop);
  Value Alive = State.Alive = Loop.carry(State.Alive);
  Flow Exit = State;
  runLoopBody(Loop, Node, Index);
  Loop.setNext(Alive, State.Alive);
  closeLoop(Loop, Exit);
  SmallVector<Value *> Held = getValues(Exit);
  dropUnchanged(Loop, Held);
  scf::YieldOp::create(Ops, Ops.loc(), getAll(Loop, &OpenLoop::Carried::Next));

  Ops.restoreInsertionPoint(Outside);
  Value Zero = Ops.index(0);
  auto For = scf::ForOp::create(Ops, Ops.loc(), Zero, End, Ops.index(1),
                                getAll(Loop, &OpenLoop::Carried::First));
  IRMapping Results;
  Results.map(Loop.Head->getArguments().drop_front(), For.getResults());
  for (Value *Each : Held)
    *Each = Results.lookupOrDefault(*Each);
  For.getBody()->erase();
  For.getRegion().push_back(Loop.Head.release());
  State = std::move(Exit);
}

} // namespace opkiln::spec
