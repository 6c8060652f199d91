// Builds each side of a branch apart, then joins what differs.
#include "compiler/Spec/Builder.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace opkiln::spec {
namespace {

/// Costs less than a branch, and is safe whatever the condition.
bool isCheap(Block &Code) {
  constexpr unsigned MaxOps = 6;
  return llvm::hasNItemsOrLess(Code, MaxOps) &&
         llvm::all_of(Code, [](Operation &Op) {
           return Op.getNumRegions() == 0 && isMemoryEffectFree(&Op) &&
                  !isa<arith::DivFOp, arith::DivSIOp, arith::DivUIOp,
                       arith::RemSIOp, arith::RemUIOp, math::SqrtOp>(Op);
         });
}

} // namespace

/// Collects the values that differ between two arms, and then builds the
/// `scf.if` and the selects that choose between them.
class Builder::Join {
public:
  Join(Arithmetic &Ops, Value Condition, Arm &Then, Arm &Else)
      : Ops(Ops), Condition(Condition), Then(Then), Else(Else) {}

  /// `build` replaces `FromThen`, which must stay in place until then.
  void add(Value &FromThen, Value FromElse) {
    if (FromThen != FromElse)
      (isInside(FromThen) || isInside(FromElse) ? Yielded : Selected)
          .emplace_back(&FromThen, FromElse);
  }

  /// For a value that is used only after the arm that gave it.
  void addPartial(Value &Given) {
    if (!isInside(Given))
      return;
    Value Unused = Ops.integer(Given.getType(), 0);
    if (Given.getParentBlock() == Then.Code.get())
      return add(Given, Unused);
    Value FromElse = std::exchange(Given, Unused);
    add(Given, FromElse);
  }

  void build() {
    if (!Then.Code->empty() || !Else.Code->empty())
      buildIf();
    for (auto [FromThen, FromElse] : Selected)
      *FromThen = Ops.select(Condition, *FromThen, FromElse);
  }

private:
  bool isInside(Value Given) const {
    return llvm::is_contained({Then.Code.get(), Else.Code.get()},
                              Given.getParentBlock());
  }

  void buildIf() {
    SmallVector<Value> ThenValues;
    SmallVector<Value> ElseValues;
    for (auto [FromThen, FromElse] : Yielded) {
      ThenValues.push_back(*FromThen);
      ElseValues.push_back(FromElse);
    }
    auto If =
        scf::IfOp::create(Ops, Ops.loc(), TypeRange(ValueRange(ThenValues)),
                          Condition, /*addThenBlock=*/false,
                          /*addElseBlock=*/false);
    auto Attach = [&](Region &Side, Arm &Built, ValueRange Values) {
      Side.push_back(Built.Code.release());
      OpBuilder End = OpBuilder::atBlockEnd(&Side.back());
      scf::YieldOp::create(End, If.getLoc(), Values);
    };
    Attach(If.getThenRegion(), Then, ThenValues);
    if (!Yielded.empty() || !Else.Code->empty())
      Attach(If.getElseRegion(), Else, ElseValues);
    for (auto [Entry, Joined] : llvm::zip(Yielded, If.getResults()))
      *Entry.first = Joined;
  }

  Arithmetic &Ops;
  Value Condition;
  Arm &Then;
  Arm &Else;
  SmallVector<std::pair<Value *, Value>> Yielded;
  SmallVector<std::pair<Value *, Value>> Selected;
};

void Builder::extend(Arm &Side, Action Build) {
  OpBuilder::InsertionGuard Guard(Ops);
  Ops.setInsertionPointToEnd(Side.Code.get());
  std::swap(State, Side.State);
  Build();
  std::swap(State, Side.State);
}

void Builder::joinItems(Join &Joined, Items &Then, const Items &Else,
                        const Twine &Role) {
  if (Then.size() != Else.size())
    fail("one path gives " + countOf(Then.size(), "value") +
         ", but another gives " + Twine(Else.size()));
  for (auto [FromThen, FromElse] : llvm::zip(Then, Else)) {
    if (!isIdentical(FromThen, FromElse)) {
      SmallVector<Scalar, 3> Sides = unify({FromThen, FromElse}, Role);
      Joined.add(FromThen.emplace<Scalar>(Sides[0]).IR, Sides[1].IR);
    } else if (auto *Typed = std::get_if<Scalar>(&FromThen)) {
      Typed->From = {};
    }
  }
}

void Builder::joinResults(Join &Joined, LocalFlow &Then,
                          const LocalFlow &Else) {
  if (Then.Results && Else.Results)
    return joinItems(Joined, *Then.Results, *Else.Results,
                     "the results of a branch decided at run time");
  if (!Then.Results)
    Then.Results = Else.Results;
  if (!Then.Results)
    return;
  for (Item &Given : *Then.Results) {
    if (auto *Typed = std::get_if<Scalar>(&Given)) {
      Typed->From = {};
      Joined.addPartial(Typed->IR);
    } else if (std::holds_alternative<Tensor *>(Given) ||
               std::holds_alternative<Shape>(Given)) {
      fail("a branch decided at run time cannot return a tensor or a shape");
    }
  }
}

Items Builder::joinArms(Value Condition, Arm &Then, Arm &Else) {
  Join Joined(Ops, Condition, Then, Else);
  joinItems(Joined, Then.Values, Else.Values,
            "the sides of a choice made at run time");
  LocalFlow &Local = Then.State.Local;
  const LocalFlow &Other = Else.State.Local;
  if (isTrue(Local.Returned) && isTrue(Other.Returned)) {
    Local.Variables = State.Local.Variables;
  } else {
    Local.Variables.resize(State.Local.Variables.size());
    for (auto [FromThen, FromElse] :
         llvm::zip(Local.Variables, Other.Variables))
      Joined.add(FromThen.IR, FromElse.IR);
  }
  joinResults(Joined, Local, Other);
  bool ExitsByReturn =
      Local.Exited == Local.Returned && Other.Exited == Other.Returned;
  Joined.add(Local.Exited, Other.Exited);
  if (!ExitsByReturn)
    Joined.add(Local.Returned, Other.Returned);
  Joined.add(Then.State.Alive, Else.State.Alive);
  for (unsigned Site : llvm::make_first_range(Else.State.Attempts))
    Then.State.Attempts[Site] = getAttempts(Then.State, Site);
  for (auto &[Site, Count] : Then.State.Attempts)
    Joined.add(Count, getAttempts(Else.State, Site));

  Joined.build();
  if (ExitsByReturn)
    Local.Returned = Local.Exited;
  State = std::move(Then.State);
  return std::move(Then.Values);
}

void Builder::extendIf(Value Condition, bool Holds, Arm &Side, Action Build) {
  Branches.emplace_back(Condition, Holds);
  extend(Side, Build);
  Branches.pop_back();
}

Items Builder::choose(Value Condition, llvm::function_ref<Items()> IfTrue,
                      llvm::function_ref<Items()> IfFalse, bool MaySpeculate) {
  if (getConstant(Condition))
    return isTrue(Condition) ? IfTrue() : IfFalse();
  Arm Then{.State = State};
  Arm Else{.State = State};
  extendIf(Condition, true, Then, [&] { Then.Values = IfTrue(); });
  extendIf(Condition, false, Else, [&] { Else.Values = IfFalse(); });
  if (MaySpeculate && isCheap(*Then.Code) && isCheap(*Else.Code))
    for (Arm *Side : {&Then, &Else})
      Ops.getInsertionBlock()->getOperations().splice(
          Ops.getInsertionPoint(), Side->Code->getOperations());
  return joinArms(Condition, Then, Else);
}

bool Builder::executeIf(const Stmt &Node, Action Rest) {
  Value Condition = evaluateCondition(*Node.Values[0]);
  if (getConstant(Condition)) {
    run(isTrue(Condition) ? Node.Body : Node.Else);
    return false;
  }
  // Where one arm always exits, the rest belongs to the other and needs no
  // flag.
  Arm Then{.State = State};
  Arm Else{.State = State};
  extendIf(Condition, true, Then, [&] { run(Node.Body); });
  bool TakesRest = isTrue(Then.State.Local.Exited);
  extendIf(Condition, false, Else,
           [&] { TakesRest ? run(Node.Else, Rest) : run(Node.Else); });
  if (!TakesRest && isTrue(Else.State.Local.Exited)) {
    extendIf(Condition, true, Then, [&] { unlessExited(Rest); });
    TakesRest = true;
  }
  joinArms(Condition, Then, Else);
  return TakesRest;
}

void Builder::unlessExited(Action Rest) {
  Value Exited = State.Local.Exited;
  if (getConstant(Exited))
    return isTrue(Exited) ? void() : Rest();
  Arm Going{.State = State};
  Going.State.Local = startLocalFlow(State.Local.Variables);
  Arm Gone{.State = State};
  Gone.State.Local.Exited = Ops.flag(true);
  if (State.Local.Returned == Exited)
    Gone.State.Local.Returned = Ops.flag(true);
  extend(Going, Rest);
  joinArms(Ops.invert(Exited), Going, Gone);
}

} // namespace opkiln::spec
