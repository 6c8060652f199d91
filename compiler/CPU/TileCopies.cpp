#include "compiler/CPU/LayerTile.h"
#include "compiler/CPU/Passes.h"
#include "dialect/Transforms/Accesses.h"
#include "dialect/Transforms/Uniformity.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_TILECOPIES
#include "compiler/CPU/Passes.h.inc"

namespace {

/// The elements that one pass along a chunk leaves in the first-level cache.
constexpr int64_t ChunkElements = 2048;
constexpr int64_t ShortestChunk = 64;
constexpr int64_t ChunksPerTile = 4;
constexpr int64_t TileElements = 1 << 15;
/// A vector does better along a row this long.
constexpr int64_t ShortestVectorRow = 8;
/// The hardware fetches ahead through rows shorter than this.
constexpr int64_t ShortestHintedRow = 128;
/// With picks further apart, most of a row's cache lines are never read.
constexpr int64_t WidestSweptGap = 16;

/// Whether a map does little but find elements and move them.
bool isCopy(MapOp Map) {
  constexpr int64_t LongestPlainBody = 16, LongestIndexingBody = 300;
  constexpr int64_t MostArithmetic = 4;
  int64_t Arithmetic = 0;
  Map.walk([&](Operation *Op) {
    Arithmetic += isa<arith::AddFOp, arith::SubFOp, arith::MulFOp,
                      arith::DivFOp, math::FmaOp, math::SqrtOp>(Op);
  });
  bool Checks = !collect<CheckOp>(Map).empty();
  return Arithmetic <= MostArithmetic && collect<DrawOp>(Map).empty() &&
         !collect<StoreOp>(Map).empty() &&
         estimateSize(*Map.getBody()) <=
             (Checks ? LongestIndexingBody : LongestPlainBody);
}

/// The ops of a map's body, by whether they need any index but one.
struct Partition {
  Partition(MapOp Map, unsigned Along);

  /// Whether the rest must get a value from the set-up.
  bool isShared(Value V) const {
    return SetUp.contains(V.getDefiningOp()) &&
           !Rest.contains(V.getDefiningOp());
  }

  unsigned Along;
  llvm::SetVector<Operation *> SetUp;
  /// Also has the set-up's ops that load nothing, and use nothing that does.
  llvm::SetVector<Operation *> Rest;
  bool SetUpChecks = false, RestChecks = false;
};

Partition::Partition(MapOp Map, unsigned Along) : Along(Along) {
  auto IsAtHand = [&](Value V) {
    return V == Map.getIndices()[Along] || isDefinedOutside(Map, V) ||
           SetUp.contains(V.getDefiningOp());
  };
  for (Operation &Op : *Map.getBody()) {
    bool IsSetUp = collect<StoreOp>(&Op).empty();
    Op.walk([&](Operation *Inner) {
      auto Check = dyn_cast<CheckOp>(Inner);
      for (OpOperand &Use : Inner->getOpOperands())
        // A position only ranks a failure, and the first element's is lowest.
        IsSetUp &= IsAtHand(Use.get()) || !isDefinedOutside(&Op, Use.get()) ||
                   (Check && &Use == &Check.getPositionMutable() &&
                    Use.get() == Map.getFlatIndex());
    });
    if (IsSetUp)
      SetUp.insert(&Op);
    if (!IsSetUp ||
        (isMemoryEffectFree(&Op) &&
         llvm::none_of(getInputs(&Op), [&](Value V) { return isShared(V); })))
      Rest.insert(&Op);
    (IsSetUp ? SetUpChecks : RestChecks) |= !collect<CheckOp>(&Op).empty();
  }
}

/// Builds the kernel. Its tiles cover some rows, of the dimension before
/// `Along` if there is one, and a few chunks along that.
class CopyTiler {
public:
  CopyTiler(MapOp Map, Partition Work)
      : E(Map), Map(Map), Work(std::move(Work)), Extents(Map.getExtents()),
        Along(this->Work.Along), Rows(Along ? Extents[0] : E.i64(1)),
        Inner(E.product(ValueRange(Extents).drop_front(Along + 1))) {}

  void run() {
    LayerTile Tile =
        enterLayerTile(E, Map, emitApplies(), [&] { return planTiles(); });
    FirstRow = Tile.FirstLayer;
    EndRow = E.min(E.add(FirstRow, Tile.Height), Rows);
    Value Chunk = Tile.Size, Width = E.mul(Chunk, ChunksPerTile);
    Value Begin = E.mul(Tile.Part, Width);
    Value End = E.min(E.add(Begin, Width), Extents[Along]);
    E.forLoop(Begin, End, Chunk, {}, [&](Value From, ValueRange) {
      First = From;
      Count = E.min(E.sub(End, From), Chunk);
      emitChunk();
      return Values();
    });
    markKnownDense(Tile.Kernel);
  }

private:
  Value emitApplies() {
    size_t InnerRank = Extents.size() - Along - 1;
    Value Suits =
        E.lt(Inner, InnerRank > 1 ? 3 * ShortestVectorRow : ShortestVectorRow);
    // Walking its rows would touch a cache line for each element.
    StoreOp Store = collect<StoreOp>(Map).front();
    Value IsLong = E.gt(Extents[Along], ShortestVectorRow - 1);
    if (llvm::equal(Store.getIndices(), Map.getIndices()))
      Suits = E.bitOr(Suits, E.both(IsLong, isDense(Store.getTensor(), Along)));
    if (Along == 0)
      Suits = E.both(Suits, IsLong);
    // `--tile-maps` runs its vectors along one long row as well.
    if (InnerRank == 0 ||
        (InnerRank == 1 && llvm::is_contained(Map.getGroups(), Along + 1)))
      Suits = E.both(Suits, E.gt(E.mul(Rows, Inner), 1));

    forEachAccess(Map, [&](auto Access) {
      Suits = E.both(Suits, isDense(Access.getTensor(), std::nullopt));
    });
    return E.both(Suits, E.gt(E.product(Extents), 0));
  }

  Value isDense(Value Tensor, std::optional<unsigned> Dimension) {
    auto Test = IsDenseOp::create(E, Tensor, nullptr, nullptr);
    Test.setAlong(Dimension);
    return Test;
  }

  /// A chunk's length, a tile's rows, the tiles across a row, and all tiles.
  Values planTiles() {
    auto Cover = [&](Value Extent, Value Size) {
      return E.add(E.div(E.sub(Extent, 1), Size), 1);
    };
    Value Chunk = E.max(E.div(E.i64(ChunkElements), Inner), ShortestChunk);
    Value Width = E.min(E.mul(Chunk, ChunksPerTile), Extents[Along]);
    Value Height = Cover(E.i64(TileElements), E.mul(Width, Inner));
    Value Across = Cover(Extents[Along], Width);
    return {Chunk, Height, Across, E.mul(Cover(Rows, Height), Across)};
  }

  /// Finds the values that pass from the set-up to the rest.
  void findShared() {
    llvm::SetVector<Value> Guards, Used;
    forEachAccess(Map, [&](auto Access) { Guards.insert(Access.getGuard()); });
    for (Operation *Op : Work.Rest)
      Used.insert_range(getInputs(Op));
    for (Value Shared : Used) {
      if (!Work.isShared(Shared))
        continue;
      if (Guards.contains(Shared) && !Work.RestChecks)
        Premises.push_back(Shared);
      else
        Columns[Shared] = E.scratch(Shared.getType(), ChunkElements);
    }
  }

  /// Finds a load that takes one index from the set-up, and the others from the
  /// map.
  void findGather() {
    for (Operation *Op : Work.Rest) {
      auto Load = dyn_cast<LoadOp>(Op);
      if (!Load)
        continue;
      Values Picked = llvm::filter_to_vector(Load.getIndices(), [&](Value V) {
        return !llvm::is_contained(Map.getIndices(), V);
      });
      if (Picked.size() == 1 && Columns.contains(Picked[0])) {
        Gather = Load;
        Pick = Picked[0];
        return;
      }
    }
  }

  IRMapping mapIndices(ValueRange Indices) {
    Value Flat = E.i64(0);
    for (auto [Index, Extent] : llvm::zip_equal(Indices, Extents))
      Flat = E.add(E.mul(Flat, Extent), Index);
    IRMapping Known;
    Known.map(Map.getIndices(), Indices);
    Known.map(Map.getFlatIndex(), Flat);
    return Known;
  }

  void emitHint(const IRMapping &Known) {
    Values Indices = llvm::map_to_vector(
        Gather.getIndices(), [&](Value Index) { return Known.lookup(Index); });
    PrefetchOp::create(E, Gather.getTensor(), Indices, E.i64(1));
  }

  void emitChunk() {
    findShared();
    findGather();
    auto SetUpOne = [&](Value J, ValueRange Sofar) -> Values {
      Values Indices(Extents.size(), E.i64(0));
      Indices[0] = FirstRow;
      Indices[Along] = E.add(First, J);
      IRMapping Known = mapIndices(Indices);
      for (Operation *Op : Work.SetUp)
        E.clone(*Op, Known);
      for (auto [Shared, Column] : Columns)
        E.store(Known.lookup(Shared), Column, J);
      Value Valid = Sofar[0];
      for (Value Premise : Premises)
        Valid = E.both(Valid, Known.lookup(Premise));
      if (!Gather)
        return {Valid, Sofar[1]};
      emitHint(Known);
      return {Valid, E.max(Sofar[1], Known.lookup(Pick))};
    };
    Values Found =
        E.forLoop(E.i64(0), Count, 1, {E.boolean(true), E.i64(0)}, SetUpOne);
    // A false guard follows a failed check, so the output no longer matters.
    E.ifThen(Found[0], [&] { emitRows(Found[1]); });
  }

  void emitRows(Value LastPick) {
    auto Walk = [&](Value Gap) {
      return E.forLoop(FirstRow, EndRow, 1, {}, [&](Value Row, ValueRange) {
        emitPasses(Along ? Values{Row, nullptr} : Values{nullptr}, Gap);
        return Values();
      });
    };
    auto Plain = [&] { return Walk(nullptr); };
    auto Hinted = [&] { return Walk(E.add(E.div(LastPick, Count), 1)); };
    if (Gather && Along && Gather.getIndices()[0] == Map.getIndices()[0])
      E.ifElse(E.both(E.gt(Rows, 1), E.gt(LastPick, ShortestHintedRow)), Hinted,
               Plain);
    else
      Plain();
  }

  /// Passes along the chunk for each choice of the indices that are missing.
  void emitPasses(Values Indices, Value Gap) {
    bool IsInnermost = Indices.size() == Extents.size();
    Value Trips = IsInnermost ? Count : Extents[Indices.size()];
    E.forLoop(E.i64(0), Trips, 1, {}, [&](Value Index, ValueRange) {
      Values Own = Indices;
      if (IsInnermost) {
        Own[Along] = E.add(First, Index);
        emitElement(Own, Index, Gap);
      } else {
        Own.push_back(Index);
        emitPasses(Own, Gap);
      }
      return Values();
    });
  }

  /// With the mean `Gap` between picks, it also fetches from the next row.
  void emitElement(ValueRange Indices, Value J, Value Gap) {
    IRMapping Known = mapIndices(Indices);
    for (auto [Shared, Column] : Columns)
      Known.map(Shared, E.load(Column, J));
    for (Value Premise : Premises)
      Known.map(Premise, E.boolean(true));
    for (Operation *Op : Work.Rest)
      E.clone(*Op, Known);
    if (!Gap)
      return;
    // Memory delivers a row in order twice as fast as in the order of its
    // picks.
    Known.map(Map.getIndices()[0], E.add(Indices[0], 1));
    auto Fetch = [&](Value Place) {
      Known.map(Pick, Place);
      emitHint(Known);
      return Values();
    };
    Value Own = Known.lookup(Pick);
    E.ifElse(
        E.gt(Gap, WidestSweptGap), [&] { return Fetch(Own); },
        [&] { return Fetch(E.mul(J, Gap)); });
  }

  Emitter E;
  MapOp Map;
  Partition Work;
  Values Extents;
  unsigned Along;
  Value Rows, Inner;
  /// The tile's rows, and the chunk.
  Value FirstRow, EndRow, First, Count;
  /// The guards that the rest takes to hold, and the arrays of all else.
  Values Premises;
  llvm::MapVector<Value, Value> Columns;
  LoadOp Gather;
  Value Pick;
};

struct TileCopies : impl::TileCopiesBase<TileCopies> {
  void runOnOperation() override {
    for (MapOp Map : collect<MapOp>(getOperation())) {
      size_t Rank = Map.getExtents().size();
      if (Rank < 2 || Rank > 3 || Map.getCold() || !isCopy(Map))
        continue;
      Partition Second(Map, 1);
      CopyTiler(Map, Second.SetUpChecks ? Second : Partition(Map, 0)).run();
    }
  }
};

} // namespace
} // namespace opkiln
