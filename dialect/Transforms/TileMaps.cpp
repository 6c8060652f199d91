#include "dialect/Transforms/Dividers.h"
#include "dialect/Transforms/Passes.h"
#include "dialect/Transforms/Uniformity.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_TILEMAPS
#include "dialect/Transforms/Passes.h.inc"

namespace {

/// Builds one kernel of a map. Its lanes run along the last of `Extents`; any
/// further dimensions of the map have extent 1.
class MapTiler {
public:
  MapTiler(MapOp Map, ValueRange Extents, Value Enabled)
      : E(Map), Map(Map), Extents(Extents), Enabled(Enabled) {
    if (this->Extents.empty())
      this->Extents.push_back(E.i64(1));
  }

  void tileForCPU(unsigned Lanes) {
    auto [Begin, Count] = beginKernel(E.product(Extents), chooseTileSize());
    if (Extents.size() == 1)
      emitRow({Begin}, Begin, Count, Lanes);
    else
      emitRows(Begin, Count, Lanes);
  }

  /// Runs the lanes across rows, for rows that would leave most of them idle.
  void tileAcrossRows(unsigned Lanes) {
    SmallVector<ShortDivider> Dividers;
    for (Value Extent : ArrayRef(Extents).drop_front())
      Dividers.emplace_back(E, Extent);
    auto [Begin, Count] = beginKernel(E.product(Extents), chooseTileSize());
    Values First = delinearize(Begin);
    E.parallel(Count, Lanes, [&](Value Step) {
      Values Arguments(Extents.size());
      Value Carry = E.resize(Step, 32);
      for (size_t D = Extents.size() - 1; D > 0; --D)
        std::tie(Carry, Arguments[D]) =
            Dividers[D - 1].advance(E, First[D], Carry);
      Arguments[0] = E.add(First[0], E.resize(Carry, 64));
      Value Flat = E.add(Begin, Step);
      Arguments.push_back(Flat);
      E.inlineCopy(*Map.getBody(), Arguments);
      accessByFlatIndex(E.getInsertionBlock(), ArrayRef(Arguments).drop_back(),
                        Flat);
    });
  }

  void tileForGPU(unsigned Lanes) {
    constexpr int64_t RowsPerThread = 4;
    Value RowSize = Extents.back();
    Values Grid = Extents;
    Grid.back() = E.ceilDiv(RowSize, Lanes);
    SmallVector<Divider> Dividers;
    for (Value Extent : ArrayRef(Grid).drop_front())
      Dividers.emplace_back(E, Extent);

    auto [Begin, Count] =
        beginKernel(E.product(Grid), BlockThreads * RowsPerThread);
    E.parallel(Count, 0, [&](Value Item) {
      Values Indices(Grid.size());
      Indices[0] = E.add(Begin, Item);
      Value Row = E.i64(0);
      for (size_t D = Grid.size() - 1; D > 0; --D) {
        std::tie(Indices[0], Indices[D]) =
            Dividers[D - 1].divide(E, Indices[0]);
        if (D == Grid.size() - 1)
          Row = Indices[0];
      }
      Value First = Indices.back() = E.mul(Indices.back(), Lanes);
      emitRow(Indices, E.add(E.mul(Row, RowSize), First),
              E.min(E.sub(RowSize, First), Lanes), Lanes);
    });
  }

private:
  /// About ten microseconds of work, which pays for waking a thread.
  int64_t chooseTileSize() {
    return std::clamp<int64_t>(
        llvm::bit_floor(uint64_t{1 << 20} / (estimateCost(*Map.getBody()) + 1)),
        1 << 10, ShortDivider::Limit);
  }

  /// Lets the lanes take their own elements of a packed tensor in one access.
  void accessByFlatIndex(Block *Body, ValueRange Indices, Value Flat) {
    OpBuilder::InsertionGuard Guard(E);
    auto Rewrite = [&](auto Access) {
      if (!llvm::equal(Access.getIndices(), Indices) || Access.getGuard())
        return;
      E.setInsertionPoint(Access);
      auto AsWritten = [&]() -> Values {
        return E.clone(*Access)->getResults();
      };
      auto Packed = [&]() -> Values {
        Values Flattened(Indices.size(), E.i64(0));
        Flattened.back() = Flat;
        auto Copy = cast<decltype(Access)>(E.clone(*Access));
        Copy.getIndicesMutable().assign(Flattened);
        return Copy->getResults();
      };
      replaceOp(Access,
                E.ifElse(IsContiguousOp::create(E, Access.getTensor(), Extents),
                         Packed, AsWritten));
    };
    llvm::for_each(collect<LoadOp>(Body->getParentOp()), Rewrite);
    llvm::for_each(collect<StoreOp>(Body->getParentOp()), Rewrite);
  }

  /// Enters a kernel over `Items`, and returns its tile's first item and count.
  std::pair<Value, Value> beginKernel(Value Items, int64_t TileSize) {
    auto Kernel =
        KernelOp::create(E, E.select(Enabled, E.ceilDiv(Items, TileSize), 0));
    Kernel.setCold(Map.getCold());
    E.setInsertionPointToStart(Kernel.getBody());
    Value Begin = E.mul(Kernel.getTile(), TileSize);
    return {Begin, E.min(E.sub(Items, Begin), TileSize)};
  }

  /// Runs the body for `Count` neighbours, from the element at `Indices`.
  void emitRow(ValueRange Indices, Value Flat, Value Count, unsigned Lanes) {
    auto EmitElement = [&](Value Step) {
      Values Arguments = Indices;
      Arguments.back() = E.add(Arguments.back(), Step);
      Arguments.resize(Map.getExtents().size(), E.i64(0));
      Arguments.push_back(E.add(Flat, Step));
      return E.inlineCopy(*Map.getBody(), Arguments);
    };
    if (Map.getCold())
      E.forLoop(E.i64(0), Count, 1, {},
                [&](Value Step, ValueRange) { return EmitElement(Step); });
    else
      E.parallel(Count, Lanes, EmitElement);
  }

  /// Walks the rows that meet a run of elements, in batches of neighbouring
  /// whole rows. A part of a row, at either end, is a batch of its own.
  void emitRows(Value Begin, Value Count, unsigned Lanes) {
    Value End = E.add(Begin, Count);
    auto HasMore = [&](ValueRange Flat) { return E.lt(Flat[0], End); };
    E.whileLoop(Begin, HasMore, [&](ValueRange State) -> Values {
      Value Flat = State[0];
      Values First = delinearize(Flat);
      size_t RowPlace = Extents.size() - 2;
      Value RowSize = E.max(Extents.back(), 1);
      Value Left = E.sub(End, Flat);
      Value Length = E.min(Left, E.sub(RowSize, First.back()));
      Value WholeRows = E.min(E.div(Left, RowSize),
                              E.sub(Extents[RowPlace], First[RowPlace]));
      Value Rows =
          E.select(E.eq(Length, RowSize), E.min(WholeRows, BatchRows), 1);

      auto Batch = scf::ForOp::create(E, E.i64(0), Rows, E.i64(1));
      Batch->setAttr(RowBatchAttr, E.getUnitAttr());
      {
        OpBuilder::InsertionGuard Guard(E);
        E.setInsertionPointToStart(Batch.getBody());
        Values Indices = First;
        Indices[RowPlace] = E.add(First[RowPlace], Batch.getInductionVar());
        emitRow(Indices, E.add(Flat, E.mul(Batch.getInductionVar(), RowSize)),
                Length, Lanes);
      }
      return {E.add(Flat, E.mul(Rows, Length))};
    });
  }

  Values delinearize(Value Flat) {
    Values Indices(Extents.size());
    Indices[0] = Flat;
    for (size_t D = Extents.size() - 1; D > 0; --D) {
      Value Extent = E.max(Extents[D], 1);
      Indices[D] = E.rem(Indices[0], Extent);
      Indices[0] = E.div(Indices[0], Extent);
    }
    return Indices;
  }

  Emitter E;
  MapOp Map;
  Values Extents;
  Value Enabled;
};

/// Enough neighbours for a 16-byte store and for a whole block of each draw.
unsigned chooseThreadLanes(MapOp Map) {
  unsigned WidestBits = 8;
  Map.walk([&](StoreOp Store) {
    WidestBits = std::max(WidestBits,
                          Store.getValue().getType().getIntOrFloatBitWidth());
  });
  unsigned Lanes = std::min(128 / WidestBits, 8U);
  Map.walk(
      [&](DrawOp Draw) { Lanes = std::max(Lanes, Draw.getValuesPerBlock()); });
  return Lanes;
}

struct TileMaps : impl::TileMapsBase<TileMaps> {
  using Base::Base;

  void runOnOperation() override {
    if (!GPU)
      getOperation().walk([&](ParallelOp Loop) { Loop.setLanes(Lanes); });
    for (MapOp Map : collect<MapOp>(getOperation())) {
      addKernels(Map);
      Map.erase();
    }
  }

  /// The host enables one of them.
  void addKernels(MapOp Map) {
    Emitter E(Map);
    ValueRange Extents = Map.getExtents();
    if (Extents.size() < 2 || Map.getCold())
      return addKernel(Map, Extents, E.boolean(true));

    bool MayBeUnit = llvm::is_contained(Map.getGroups(), Extents.size() - 1);
    Value IsUnit = MayBeUnit ? E.eq(Extents.back(), 1) : E.boolean(false);
    Value IsShort = E.boolean(false);
    // Each row would compute a whole vector of blocks.
    if (!GPU && !collect<DrawOp>(Map).empty()) {
      int64_t ShortestRow = 2 * Lanes;
      Value Before =
          Extents.size() > 2 ? Extents.drop_back().back() : E.i64(ShortestRow);
      IsShort = E.lt(E.select(IsUnit, Before, Extents.back()), ShortestRow);
      MapTiler(Map, Extents, IsShort).tileAcrossRows(Lanes);
    }
    addKernel(Map, Extents, E.bitNot(E.bitOr(IsUnit, IsShort)));
    if (!MayBeUnit)
      return;
    // A hint costs as much as the one element that it would fetch.
    for (PrefetchOp Hint : collect<PrefetchOp>(Map))
      Hint.erase();
    addKernel(Map, Extents.drop_back(), E.both(IsUnit, E.bitNot(IsShort)));
  }

  void addKernel(MapOp Map, ValueRange Extents, Value Enabled) {
    MapTiler Tiler(Map, Extents, Enabled);
    if (GPU)
      Tiler.tileForGPU(chooseThreadLanes(Map));
    else
      Tiler.tileForCPU(Lanes);
  }
};

} // namespace
} // namespace opkiln
