#include "compiler/CPU/Passes.h"
#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/Uniformity.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_LOCALIZETABLES
#include "compiler/CPU/Passes.h.inc"

namespace {

/// A look-up takes time in proportion to its array, so a short table gets a
/// short one.
constexpr int64_t FewEntries = 64;

/// The loop is copied.
constexpr int64_t LongestBody = 60;

LoadOp findLookUp(ParallelOp Loop) {
  if (!Loop.getLanes() || estimateSize(*Loop.getBody()) > LongestBody)
    return nullptr;
  Uniformity Spreads(Loop);
  for (LoadOp Load : Loop.getBody()->getOps<LoadOp>())
    if (Load.getTensor().getDefiningOp<SliceOp>() &&
        Load.getIndices().size() == 1 &&
        Spreads.of(Load.getIndices()[0]) == Spread::Varying &&
        Load.getType().getIntOrFloatBitWidth() == 32 &&
        !isWrittenIn(Loop->getParentOfType<KernelOp>(), Load.getTensor()))
      return Load;
  return nullptr;
}

/// An array with the table's entries if `Applies`, filled once for each tile.
Value copyTable(Emitter &E, LoadOp LookUp, Value Entries, int64_t Size,
                Value Applies) {
  Value Array = E.scratch(LookUp.getType(), Size);
  unsigned Lanes = *cast<ParallelOp>(LookUp->getParentOp()).getLanes();
  E.parallel(E.select(Applies, Entries, 0), Lanes, [&](Value Entry) {
    E.store(E.load(LookUp.getTensor(), Entry), Array, Entry);
  });
  return Array;
}

void localize(ParallelOp Loop, LoadOp LookUp) {
  Emitter E(Loop);
  E.setInsertionPointToStart(Loop->getParentOfType<KernelOp>().getBody());
  Value Entries = LookUp.getTensor().getDefiningOp<SliceOp>().getExtents()[0];
  Value AreFew = E.lt(Entries, FewEntries + 1);
  Value Fit = E.lt(Entries, MostPermutedEntries + 1);
  Value Short = copyTable(E, LookUp, Entries, FewEntries, AreFew);
  Value Long = copyTable(E, LookUp, Entries, MostPermutedEntries,
                         E.both(Fit, E.bitNot(AreFew)));

  E.setInsertionPoint(Loop);
  IRMapping Copies;
  auto Choice = scf::IfOp::create(E, Fit, /*withElseRegion=*/true);
  E.setInsertionPoint(Choice.thenYield());
  E.clone(*Loop, Copies);
  Loop->moveBefore(Choice.elseYield());

  auto Own = cast<LoadOp>(Copies.lookup(LookUp.getOperation()));
  E.setInsertionPoint(Own);
  auto ReadFrom = [&](Value Array) {
    return Values{E.load(Array, Own.getIndices()[0], Own.getGuard())};
  };
  replaceOp(Own, E.ifElse(
                     AreFew, [&] { return ReadFrom(Short); },
                     [&] { return ReadFrom(Long); }));
}

struct LocalizeTables : impl::LocalizeTablesBase<LocalizeTables> {
  void runOnOperation() override {
    for (ParallelOp Loop : collect<ParallelOp>(getOperation()))
      if (LoadOp LookUp = findLookUp(Loop))
        localize(Loop, LookUp);
  }
};

} // namespace
} // namespace opkiln
