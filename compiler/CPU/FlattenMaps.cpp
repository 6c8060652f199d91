#include "compiler/CPU/Passes.h"
#include "dialect/Transforms/Accesses.h"
#include "dialect/Transforms/LaneAccesses.h"
#include "dialect/Transforms/Uniformity.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_FLATTENMAPS
#include "compiler/CPU/Passes.h.inc"

namespace {

/// Beside a longer body, starting a row costs too little to justify a copy.
constexpr int64_t LongestBody = 40;

constexpr int64_t ShortestStream = FewestStreamedBytes / sizeof(float);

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

/// Adds a map with one dimension, which takes the elements if `Applies`. Its
/// index stands for that of the dimension `Along`.
MapOp addFlatMap(Emitter &E, MapOp Map, Value Applies, size_t Along) {
  Value Count = E.select(Applies, E.product(Map.getExtents()), 0);
  Values Arguments(Map.getExtents().size(), E.i64(0));
  Map.getExtentsMutable()[0].set(
      E.select(Applies, E.i64(0), Map.getExtents()[0]));

  auto Flat = MapOp::create(E, ValueRange(Count));
  Flat.setCommits(Map.getCommits());
  OpBuilder::InsertionGuard Guard(E);
  E.setInsertionPointToStart(Flat.getBody());
  Arguments[Along] = Flat.getIndices()[0];
  Arguments.push_back(Flat.getFlatIndex());
  E.inlineCopy(*Map.getBody(), Arguments);
  return Flat;
}

/// Whether a tensor is packed with its first dimension innermost.
Value emitIsTransposed(Emitter &E, Value Tensor, ValueRange Extents) {
  auto Dense = IsDenseOp::create(E, Tensor, nullptr, nullptr);
  Dense.setAlong(0);
  Value Transposed = Dense;
  for (size_t D = 1; D < Extents.size(); ++D) {
    Value Packed =
        E.eq(StrideOp::create(E, Tensor, D), E.product(Extents.take_front(D)));
    Transposed = E.both(E.bitOr(Packed, E.lt(Extents[D], 2)), Transposed);
  }
  return Transposed;
}

/// The tensor that a map fills, if that is an output.
Value findFilledOutput(MapOp Map) {
  SmallVector<StoreOp> Stores = collect<StoreOp>(Map);
  if (Stores.size() != 1 || !collect<LoadOp>(Map).empty() ||
      !collect<DrawOp>(Map).empty() ||
      !isa<BlockArgument>(Stores[0].getTensor()))
    return nullptr;
  return Stores[0].getTensor();
}

void flatten(MapOp Map) {
  Emitter E(Map);
  Value Packed = E.boolean(true);
  forEachAccess(Map, [&](auto Access) {
    Packed =
        E.both(IsContiguousOp::create(E, Access.getTensor(), Map.getExtents()),
               Packed);
  });
  size_t Last = Map.getExtents().size() - 1;
  Value Output = findFilledOutput(Map);
  if (Output) {
    Value Streams =
        E.both(E.gt(E.product(Map.getExtents()), ShortestStream - 1),
               E.isMultiple(DataOp::create(E, Output), StreamAlignment));
    addFlatMap(E, Map, E.both(Packed, Streams), Last).walk([&](StoreOp Store) {
      Store->setAttr(StreamsAttr, E.getUnitAttr());
    });
  }
  addFlatMap(E, Map, Packed, Last);
  // A fill that does not know its position may go in any order.
  if (Output && Map.getFlatIndex().use_empty())
    addFlatMap(E, Map, emitIsTransposed(E, Output, Map.getExtents()), 0);
}

struct FlattenMaps : impl::FlattenMapsBase<FlattenMaps> {
  void runOnOperation() override {
    for (MapOp Map : collect<MapOp>(getOperation()))
      if (Map.getExtents().size() > 1 && !Map.getCold() &&
          estimateSize(*Map.getBody()) <= LongestBody && isElementwise(Map))
        flatten(Map);
  }
};

} // namespace
} // namespace opkiln
