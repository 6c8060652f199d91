#include "dialect/Transforms/Emitter.h"
#include "dialect/Transforms/Passes.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_PREFETCHROWS
#include "dialect/Transforms/Passes.h.inc"

namespace {

/// Enough rows to cover the latency of memory when they are short.
constexpr int64_t RowsAhead = 16;

/// Whether a load walks along a row that the hardware cannot foresee.
bool readsGatheredRow(LoadOp Load, MapOp Map) {
  if (Load.getIndices().empty() ||
      Load.getIndices().back() != Map.getIndices().back())
    return false;
  llvm::SetVector<Operation *> Slice;
  BackwardSliceOptions Options(
      [&](Operation *Op) { return Map->isProperAncestor(Op); });
  Options.inclusive = true;
  Options.omitBlockArguments = true;
  Options.omitUsesFromAbove = false;
  for (Value Index : Load.getIndices().drop_back())
    if (Index.getDefiningOp() &&
        failed(getBackwardSlice(Index, &Slice, Options)))
      return false;
  return llvm::any_of(
      Slice, [](Operation *Op) { return !collect<LoadOp>(Op).empty(); });
}

void prefetchRows(MapOp Map) {
  SmallVector<LoadOp> Gathers = collect<LoadOp>(Map);
  llvm::erase_if(Gathers,
                 [&](LoadOp Load) { return !readsGatheredRow(Load, Map); });
  if (Gathers.empty())
    return;

  // A copy of the body for the later row keeps the guards of its loads, so it
  // is as safe as the original. All that the hints do not use is then dead.
  SmallVector<Operation *> Original =
      llvm::to_vector(llvm::make_pointer_range(*Map.getBody()));
  Emitter E(Original.front());
  Value Row = Map.getIndices().drop_back().back();
  IRMapping Later;
  Later.map(Row, E.min(E.add(Row, RowsAhead),
                       E.sub(Map.getExtents().drop_back().back(), 1)));
  Later.map(Map.getIndices().back(), E.i64(0));
  for (Operation *Op : Original)
    E.clone(*Op, Later);

  for (LoadOp Gather : Gathers) {
    auto Copy = cast<LoadOp>(Later.lookup(Gather.getOperation()));
    E.setInsertionPoint(Copy);
    PrefetchOp::create(E, Copy.getTensor(), Copy.getIndices(),
                       Map.getExtents().back());
  }
  for (Operation *Op : Original)
    Op->walk([&](Operation *Inner) {
      if (isa<StoreOp, CheckOp>(Inner))
        Later.lookup(Inner)->erase();
    });
}

struct PrefetchRows : impl::PrefetchRowsBase<PrefetchRows> {
  void runOnOperation() override {
    for (MapOp Map : collect<MapOp>(getOperation()))
      if (Map.getExtents().size() > 1 && !Map.getCold() &&
          collect<DrawOp>(Map).empty() && collect<scf::WhileOp>(Map).empty())
        prefetchRows(Map);
  }
};

} // namespace
} // namespace opkiln
