#include "compiler/CPU/LayerTile.h"
#include "compiler/CPU/Passes.h"
#include "dialect/Transforms/Accesses.h"
#include "dialect/Transforms/Uniformity.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_TILEGATHERS
#include "compiler/CPU/Passes.h.inc"

namespace {

/// Their offsets stay in the first-level cache.
constexpr int64_t ChunkPicks = 2048;
/// Further chunks find the tile's layers in the next cache.
constexpr int64_t MostTilePicks = 4 * ChunkPicks;
/// The picks between two runs of hints, each for those a chunk later.
constexpr int64_t HintedPicks = 128;
constexpr int64_t TileElements = 1 << 16;
/// Several threads should share a longer row.
constexpr int64_t LongestRow = 1 << 19;
constexpr int64_t LongestBody = 300;

/// A map that stores what one load gives. The rest of its body picks the place.
struct Gather {
  LoadOp Load;
  StoreOp Store;
  /// The first dimension that the picks depend on.
  unsigned Along;
  /// Whether they are the same along the last dimension, which comes later.
  bool HasRows;
};

bool storesAsIs(TensorType Tensor) {
  return !Tensor.getStorage() && !Tensor.getElementType().isInteger(1);
}

std::optional<Gather> matchGather(MapOp Map) {
  SmallVector<StoreOp> Stores = collect<StoreOp>(Map);
  if (Map.getCold() || Map.getExtents().size() < 2 || Stores.size() != 1 ||
      collect<LoadOp>(Map).size() < 2 || !collect<DrawOp>(Map).empty() ||
      estimateCost(*Map.getBody()) > LongestBody)
    return std::nullopt;
  StoreOp Store = Stores.front();
  auto Load = Store.getValue().getDefiningOp<LoadOp>();
  if (!Load || !Load->hasOneUse() || Load->getParentOp() != Map ||
      Store->getParentOp() != Map ||
      !llvm::equal(Store.getIndices(), Map.getIndices()) ||
      !storesAsIs(Load.getTensor().getType()) ||
      !storesAsIs(Store.getTensor().getType()))
    return std::nullopt;

  // A position only ranks a failure, and that of a row's start is lowest.
  for (OpOperand &Use : Map.getFlatIndex().getUses())
    if (auto Check = dyn_cast<CheckOp>(Use.getOwner());
        !Check || &Use != &Check.getPositionMutable())
      return std::nullopt;
  auto Picks = [&](Value Index) {
    return llvm::any_of(Index.getUsers(), [&](Operation *User) {
      return User != Load && User != Store;
    });
  };
  ValueRange Indices = Map.getIndices();
  unsigned Along = llvm::find_if(Indices, Picks) - Indices.begin();
  if (Along > 1)
    return std::nullopt;
  return Gather{Load, Store, Along,
                Along + 1 < Indices.size() && !Picks(Indices.back())};
}

/// Builds the kernel. A tile has some picks, and some layers: the dimension
/// before them, if there is one. Any dimension but those and the rows' must
/// have extent 1.
class GatherTiler : Gather {
public:
  GatherTiler(MapOp Map, Gather Found)
      : Gather(Found), E(Map), Map(Map), Extents(Map.getExtents()),
        Layers(Along ? Extents[0] : E.i64(1)),
        Width(HasRows ? Extents.back() : E.i64(1)), Whole(E.product(Extents)) {}

  void run() {
    LayerTile Tile =
        enterLayerTile(E, Map, emitApplies(), [&] { return planTiles(); });
    FirstLayer = Tile.FirstLayer;
    LayerCount = E.min(E.sub(Layers, FirstLayer), Tile.Height);
    Value Begin = E.mul(Tile.Part, Tile.Size);
    Value End = E.min(E.add(Begin, Tile.Size), Extents[Along]);
    E.forLoop(Begin, End, ChunkPicks, {}, [&](Value First, ValueRange) {
      emitChunk(First, E.min(E.sub(End, First), ChunkPicks));
      return Values();
    });
  }

private:
  int64_t getElementBytes() {
    return Load.getType().getIntOrFloatBitWidth() / 8;
  }

  Value getByteStride(Value Tensor, unsigned Dimension) {
    return E.mul(StrideOp::create(E, Tensor, Dimension), getElementBytes());
  }

  /// The bytes that an access moves on by, with a dimension of the map.
  template <typename AccessOp> Value getStep(AccessOp Access, size_t With) {
    Value Step = E.i64(0);
    for (auto [D, Index] : llvm::enumerate(Access.getIndices()))
      if (Index == Map.getIndices()[With])
        Step = E.add(getByteStride(Access.getTensor(), D), Step);
    return Step;
  }

  Value emitApplies() {
    size_t Last = Extents.size() - 1;
    Value Suits = E.both(E.gt(Whole, 0), E.lt(Width, LongestRow));
    for (Value Extent :
         ArrayRef(Extents).drop_front(Along + 1).drop_back(HasRows))
      Suits = E.both(Suits, E.eq(Extent, 1));
    for (Value Tensor : {Load.getTensor(), Store.getTensor()})
      Suits = E.both(Suits, IsDenseOp::create(E, Tensor, nullptr, nullptr));
    if (!HasRows)
      return Suits;
    Value AreAdjacent = E.both(E.eq(getStep(Load, Last), getElementBytes()),
                               E.eq(getStep(Store, Last), getElementBytes()));
    return E.both(Suits, E.bitOr(AreAdjacent, E.eq(Width, 1)));
  }

  /// A tile's picks and layers, the tiles across a layer, and all tiles.
  Values planTiles() {
    auto Cover = [&](Value Extent, Value Size) {
      return E.add(E.div(E.sub(Extent, 1), Size), 1);
    };
    Value Rows = Cover(E.i64(TileElements), Width);
    Value Picks = E.min(E.min(Rows, MostTilePicks), Extents[Along]);
    Value Height = E.div(Rows, Picks);
    Value Across = Cover(Extents[Along], Picks);
    return {Picks, Height, Across, E.mul(Cover(Layers, Height), Across)};
  }

  /// The indices of the start of a row in the tile's first layer.
  IRMapping mapIndices(Value Pick) {
    Values Indices(Extents.size(), E.i64(0));
    Indices[0] = FirstLayer;
    Indices[Along] = Pick;
    IRMapping Known;
    Known.map(Map.getIndices(), Indices);
    Value Row = E.add(E.mul(FirstLayer, Extents[Along]), Pick);
    Known.map(Map.getFlatIndex(), E.mul(Row, Width));
    return Known;
  }

  /// The hardware loses its lead on the lists of picks during each copy.
  void emitHints(Value Pick) {
    IRMapping Known = mapIndices(Pick);
    for (LoadOp List : Map.getBody()->getOps<LoadOp>()) {
      Values Indices = llvm::map_to_vector(
          List.getIndices(), [&](Value V) { return Known.lookupOrNull(V); });
      if (List != Load && !llvm::is_contained(Indices, Value()))
        PrefetchOp::create(E, List.getTensor(), Indices, E.i64(HintedPicks));
    }
  }

  /// Runs all but the copy. Returns the offset in a layer.
  Value emitPick(Value Pick, Value Failures) {
    IRMapping Known = mapIndices(Pick);
    for (Operation &Op : *Map.getBody())
      if (&Op != Load && &Op != Store)
        E.clone(Op, Known);
    for (Value Guard : llvm::SetVector<Value>(
             llvm::from_range, Values{Load.getGuard(), Store.getGuard()}))
      if (Guard)
        EnqueueOp::create(E, Failures, E.bitNot(Known.lookupOrDefault(Guard)));
    Value Offset = E.i64(0);
    for (auto [D, Index] : llvm::enumerate(Load.getIndices()))
      if (!Along || Index != Map.getIndices()[0])
        Offset = E.add(Offset, E.mul(Known.lookupOrDefault(Index),
                                     getByteStride(Load.getTensor(), D)));
    return Offset;
  }

  void emitChunk(Value First, Value Count) {
    Value Offsets = E.scratch(E.getI64Type(), ChunkPicks);
    Value Failures = E.scratch(E.getI64Type(), 1);
    E.store(E.i64(0), Failures, E.i64(0));
    E.forLoop(E.i64(0), Count, HintedPicks, {}, [&](Value Done, ValueRange) {
      Value Start = E.add(First, Done), Later = E.add(Start, ChunkPicks);
      E.ifThen(E.lt(Later, Extents[Along]), [&] { emitHints(Later); });
      E.parallel(E.min(E.sub(Count, Done), HintedPicks), 0, [&](Value J) {
        E.store(emitPick(E.add(Start, J), Failures), Offsets, E.add(Done, J));
      });
      return Values();
    });
    // A false guard follows a failed check, so the output no longer matters.
    E.ifThen(E.eq(E.load(Failures, E.i64(0)), 0),
             [&] { emitCopy(First, Count, Offsets); });
  }

  void emitCopy(Value First, Value Count, Value Offsets) {
    Value SourceLayer = Along ? getStep(Load, 0) : E.i64(0);
    Value TargetLayer = Along ? getStep(Store, 0) : E.i64(0);
    Value Step = getStep(Store, Along);
    Value Start = E.add(E.mul(FirstLayer, TargetLayer), E.mul(First, Step));
    CopyRowsOp::create(E, LayerCount, Count, Width, Whole, Load.getTensor(),
                       E.mul(FirstLayer, SourceLayer), SourceLayer, Offsets,
                       Store.getTensor(), Start, TargetLayer, Step);
  }

  Emitter E;
  MapOp Map;
  Values Extents;
  Value Layers, Width, Whole;
  Value FirstLayer, LayerCount;
};

struct TileGathers : impl::TileGathersBase<TileGathers> {
  void runOnOperation() override {
    for (MapOp Map : collect<MapOp>(getOperation()))
      if (std::optional<Gather> Found = matchGather(Map))
        GatherTiler(Map, *Found).run();
  }
};

} // namespace
} // namespace opkiln
