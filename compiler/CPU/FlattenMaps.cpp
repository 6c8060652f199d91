#include "compiler/CPU/Passes.h"
#include "dialect/Transforms/Accesses.h"
#include "dialect/Transforms/Uniformity.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_FLATTENMAPS
#include "compiler/CPU/Passes.h.inc"

namespace {

/// Beside a longer body, starting a row costs too little to justify a copy.
constexpr int64_t LongestBody = 40;

/// Whether the indices serve only to name each tensor's own element.
bool isElementwise(MapOp Map) {
  size_t Accesses = 0;
  bool AreOwn = true;
  forEachAccess(Map, [&](auto Access) {
    ++Accesses;
    AreOwn &= llvm::equal(Access.getIndices(), Map.getIndices());
  });
  return AreOwn && llvm::all_of(Map.getIndices(), [&](Value Index) {
           return Index.getNumUses() == Accesses;
         });
}

void addFlatMap(MapOp Map) {
  Emitter E(Map);
  Value Packed = E.boolean(true);
  forEachAccess(Map, [&](auto Access) {
    Packed =
        E.both(IsContiguousOp::create(E, Access.getTensor(), Map.getExtents()),
               Packed);
  });
  Value Count = E.select(Packed, E.product(Map.getExtents()), 0);
  Values Arguments(Map.getExtents().size() - 1, E.i64(0));
  Map.getExtentsMutable()[0].set(
      E.select(Packed, E.i64(0), Map.getExtents()[0]));

  auto Flat = MapOp::create(E, ValueRange(Count));
  Flat.setCommits(Map.getCommits());
  E.setInsertionPointToStart(Flat.getBody());
  llvm::append_range(Arguments, Flat.getBody()->getArguments());
  E.inlineCopy(*Map.getBody(), Arguments);
}

struct FlattenMaps : impl::FlattenMapsBase<FlattenMaps> {
  void runOnOperation() override {
    for (MapOp Map : collect<MapOp>(getOperation()))
      if (Map.getExtents().size() > 1 && !Map.getCold() &&
          estimateCost(*Map.getBody()) <= LongestBody && isElementwise(Map))
        addFlatMap(Map);
  }
};

} // namespace
} // namespace opkiln
