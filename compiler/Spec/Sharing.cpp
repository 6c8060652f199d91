// Work that all the elements of a map share: `sharers` and `once`.
#include "compiler/Spec/Builder.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using llvm::SaveAndRestore;

namespace opkiln::spec {
namespace {

/// The ops by which a map computes values from the host's alone.
class HostSlice {
public:
  explicit HostSlice(Block *Host) : Host(Host) {}

  /// False if the value depends on the element, on memory or on a loop's trip.
  bool add(Value Wanted) {
    // Recursion could overflow the stack on a long chain of values.
    for (SmallVector<Value> Pending = {Wanted}; !Pending.empty();) {
      Operation *Source = Pending.back().getDefiningOp();
      if (has(Pending.back())) {
        Pending.pop_back();
        continue;
      }
      if (!Source || !isMemoryEffectFree(Source))
        return false;
      size_t Waiting = Pending.size();
      Source->walk([&](Operation *Inner) {
        for (Value Used : Inner->getOperands()) {
          Operation *Owner = Used.getParentBlock()->getParentOp();
          if (!(Owner && Source->isAncestor(Owner)) && !has(Used))
            Pending.push_back(Used);
        }
      });
      std::reverse(Pending.begin() + Waiting, Pending.end());
      if (Pending.size() == Waiting)
        Ops.insert(Source);
    }
    return true;
  }

  IRMapping copy(OpBuilder &To) const {
    IRMapping Copies;
    for (Operation *Op : Ops)
      To.clone(*Op, Copies);
    return Copies;
  }

private:
  bool has(Value Used) const {
    return Used.getParentBlock() == Host || Ops.contains(Used.getDefiningOp());
  }

  Block *Host;
  /// Each comes after those that it uses.
  llvm::SetVector<Operation *> Ops;
};

MutableArrayRef<Scalar> getScalars(Item &Given) {
  if (auto *Whole = std::get_if<Shape>(&Given))
    return Whole->Extents;
  if (auto *Typed = std::get_if<Scalar>(&Given))
    return *Typed;
  return {};
}

} // namespace

bool Builder::isOverFirstOutput() const {
  return llvm::equal(
      Here.Targets[0]->Extents, Tensors[Result.NumInputs].Extents,
      [](const Scalar &A, const Scalar &B) { return A.IR == B.IR; });
}

Item Builder::buildSharers(StringRef Name, const Items &Arguments) {
  // So that a sampler which can use a table also runs in a kernel.
  if (Keyed)
    return Scalar{ScalarType::Int64, Ops.index(1)};
  if (Here.Is != Level::Map || Here.Targets.empty())
    return fail("'" + Name + "' belongs in a map");
  Scalar Subject = toScalar(Arguments[0], "the argument of '" + Name + "'");
  if (Diag.failed() || !HostSlice(Operator.getBody()).add(Subject.IR))
    return Scalar{ScalarType::Int64, Ops.index(1)};
  Value Count = Ops.multiply(Here.Targets[0]->Extents);
  if (isOverFirstOutput())
    Count =
        Ops.fold<arith::MaxSIOp>(Count, WholeSizeOp::create(Ops, Ops.loc()));
  else
    Result.Shardable = false;
  return Scalar{ScalarType::Int64, Count};
}

Items Builder::callOnce(Items Arguments) {
  if (Here.Is != Level::Map || Here.Targets.empty())
    return {fail("'once' belongs in a map")};
  if (Arguments.empty())
    return {fail("'once' takes a function and its arguments, but got none")};
  for (const Item &Given : Arguments)
    if (const auto *Function = std::get_if<Callee>(&Given);
        Function && Function->Closure)
      return {fail("'once' takes no closure, which could see an element")};
  HostSlice Slice(Operator.getBody());
  for (auto [Number, Given] : llvm::enumerate(Arguments))
    if (!llvm::all_of(getScalars(Given),
                      [&](const Scalar &Typed) { return Slice.add(Typed.IR); }))
      return {fail("argument " + Twine(Number + 1) +
                   " of 'once' may differ between elements; test it with "
                   "'sharers' first")};

  Operation *Map = Stages.pop_back_val();
  OpBuilder::InsertionGuard Guard(Ops);
  Ops.setInsertionPoint(Map);
  IRMapping Copies = Slice.copy(Ops);
  for (Item &Given : Arguments)
    for (Scalar &Typed : getScalars(Given))
      Typed.IR = Copies.lookupOrDefault(Typed.IR);

  SaveAndRestore Where(Here, Stage{Level::Host, Operator.getBody()});
  SaveAndRestore Changing(State, Flow{startLocalFlow({}), Ops.flag(true)});
  SaveAndRestore OutsideLoops(Loops, {});
  SaveAndRestore OutsideBranches(Branches, {});
  Items Results = call(Arguments[0], Items(llvm::drop_begin(Arguments)));
  Stages.push_back(Map);
  return Results;
}

} // namespace opkiln::spec
