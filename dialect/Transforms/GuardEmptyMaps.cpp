#include "dialect/IR/MapSources.h"
#include "dialect/Transforms/Emitter.h"
#include "dialect/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_GUARDEMPTYMAPS
#include "dialect/Transforms/Passes.h.inc"

namespace {

/// Whether an op needs no index into an extent of 0.
Value emitCanRun(Emitter &E, MapOp Map, MapSources::Set Needed) {
  Value CanRun = E.boolean(true);
  for (auto [Dimension, Extent] : llvm::enumerate(Map.getExtents()))
    if (Needed >> Dimension & 1)
      CanRun = E.both(E.ne(Extent, 0), CanRun);
  return CanRun;
}

/// Adds a copy of the map that visits the indices in `Visited`, and index 0 of
/// the others.
void addGuard(MapOp Map, const MapSources &Sources, MapSources::Set Visited) {
  Emitter E(Map);
  Value IsEmpty = E.eq(E.product(Map.getExtents()), 0);
  Values Extents;
  for (auto [Dimension, Extent] : llvm::enumerate(Map.getExtents()))
    Extents.push_back(E.select(
        IsEmpty, Visited >> Dimension & 1 ? E.max(Extent, 1) : E.i64(1), 0));
  IRMapping Copies;
  auto Guard = cast<MapOp>(E.clone(*Map, Copies));
  Guard.setCold(true);
  Guard.removeGroupsAttr();
  Guard.getExtentsMutable().assign(Extents);

  // Innermost first, so that no copy is replaced twice.
  Map.getBody()->walk([&](Operation *Op) {
    if (!isa<StoreOp, LoadOp, CheckOp, LoopLikeOpInterface>(Op))
      return;
    Operation *Copy = Copies.lookup(Op);
    E.setInsertionPoint(Copy);
    auto Skip = [&] { return E.zeros(Copy->getResultTypes()); };
    auto Run = [&]() -> Values { return E.clone(*Copy)->getResults(); };
    replaceOp(Copy, Sources.runsWhenEmpty(Op)
                        ? E.ifElse(emitCanRun(E, Map, Sources.indicesOf(Op)),
                                   Run, Skip)
                        : Skip());
  });
}

struct GuardEmptyMaps : impl::GuardEmptyMapsBase<GuardEmptyMaps> {
  void runOnOperation() override {
    for (MapOp Map : collect<MapOp>(getOperation())) {
      MapSources Sources(Map);
      std::optional<MapSources::Set> Visited;
      Map.walk([&](CheckOp Check) {
        if (Sources.runsWhenEmpty(Check))
          Visited = Visited.value_or(0) | Sources.indicesOf(Check);
      });
      if (Visited)
        addGuard(Map, Sources, *Visited);
    }
  }
};

} // namespace
} // namespace opkiln
