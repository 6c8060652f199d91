#include "dialect/Transforms/DrawElements.h"

#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/Uniformity.h"
#include "opkiln/plan.h"

using namespace mlir;

namespace opkiln {
namespace {

Value isOneRun(Emitter &E) { return E.eq(E.slot(OPKILN_SLOT_SHARD_STRIDE), 1); }

} // namespace

std::optional<DrawElements> DrawElements::find(Emitter &E, ParallelOp Loop) {
  SmallVector<DrawOp> Draws = collect<DrawOp>(Loop);
  if (Draws.empty())
    return std::nullopt;
  Value Element = Draws.front().getElement();
  auto Position = Element.getDefiningOp<PositionOp>();
  Value Flat = Position ? Position.getFlat() : Element;
  // Draws that a spec keys itself may each have an element of their own.
  auto IsAlike = [&](DrawOp Other) {
    auto Own = Other.getElement().getDefiningOp<PositionOp>();
    return Flat == (Own ? Own.getFlat() : Other.getElement());
  };
  if (!stepsWith(Loop, Flat) || !llvm::all_of(Draws, IsAlike))
    return std::nullopt;
  return DrawElements(emitFirstStep(E, Loop, Flat), Position != nullptr);
}

Value DrawElements::at(Emitter &E, Value Iteration) const {
  Value Flat = E.add(FirstFlat, Iteration);
  return Sharded ? PositionOp::create(E, Flat) : Flat;
}

Value DrawElements::countNeighbours(Emitter &E, Value Iteration) const {
  if (!Sharded)
    return E.i64(INT64_MAX);
  auto Unlimited = [&]() -> Values { return {E.i64(INT64_MAX)}; };
  auto RestOfRun = [&]() -> Values {
    Value Run = E.max(E.slot(OPKILN_SLOT_SHARD_RUN), 1);
    return {E.sub(Run, E.rem(E.add(FirstFlat, Iteration), Run))};
  };
  return E.ifElse(isOneRun(E), Unlimited, RestOfRun)[0];
}

Value DrawElements::areAligned(Emitter &E, int64_t Count) const {
  Value Aligned = E.isMultiple(at(E, E.i64(0)), Count);
  if (!Sharded)
    return Aligned;
  Value InsideRun =
      E.isMultiple(E.bitOr(E.slot(OPKILN_SLOT_SHARD_RUN), FirstFlat), Count);
  return E.both(Aligned, E.bitOr(isOneRun(E), InsideRun));
}

} // namespace opkiln
