#include "dialect/Transforms/RowCopy.h"

#include "dialect/Transforms/LaneAccesses.h"
#include "dialect/Transforms/SharedFunctions.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace opkiln {
namespace {

/// The hardware takes over after a burst of hints for this many.
constexpr int64_t MostHintedBytes = 1024;
/// The first-level cache could not hold a longer one until its turn.
constexpr int64_t LongestHintedRow = 1 << 15;
/// The bytes between a hint and its use, which cover the latency of memory.
constexpr int64_t BytesAhead = 8192;
constexpr int64_t MostRowsAhead = 128;
/// Rows this close together are likely in a near cache, where hints only cost.
constexpr int64_t MostCachedBytes = int64_t{1} << 19;
/// The hardware fetches ahead through layers smaller than this.
constexpr int64_t SmallestHintedLayer = 512;
/// From here on, `memcpy` may write whole lines without reading them first.
constexpr int64_t ShortestLibraryRow = 4096;
/// The rows of up to a word that share one store.
constexpr int64_t PackedRows = 4;

/// The arguments of each function. Addresses are integers, and steps bytes.
struct Job {
  explicit Job(ValueRange Own)
      : Offsets(Own[0]), Layers(Own[1]), Count(Own[2]), Bytes(Own[3]),
        Source(Own[4]), SourceLayer(Own[5]), Target(Own[6]),
        TargetLayer(Own[7]), TargetStep(Own[8]) {}

  static constexpr size_t Size = 9;
  Value Offsets, Layers, Count, Bytes;
  Value Source, SourceLayer, Target, TargetLayer, TargetStep;
};

void repeat(Emitter &E, Value Begin, Value End, int64_t Step,
            function_ref<void(Value)> Trip) {
  E.forLoop(Begin, End, Step, {}, [&](Value Index, ValueRange) {
    Trip(Index);
    return Values();
  });
}

void choose(Emitter &E, Value Condition, function_ref<void()> Then,
            function_ref<void()> Else) {
  auto Run = [](function_ref<void()> Side) {
    Side();
    return Values();
  };
  E.ifElse(Condition, [&] { return Run(Then); }, [&] { return Run(Else); });
}

Value toPointer(Emitter &E, Value Address) {
  return LLVM::IntToPtrOp::create(E, getPointerType(E), Address);
}

/// The loops, each for rows of some sizes.
class RowLoops : Job {
public:
  RowLoops(Emitter &E, ValueRange Own)
      : Job(Own), E(E), Lead(Own[Size]), RowsAhead(Own[Size + 1]),
        Gap(Own[Size + 2]), Hints(E.ne(E.bitOr(Lead, RowsAhead), 0)) {}

  /// For rows of exactly `Piece` bytes, whose places are adjacent.
  void emitPacked(int64_t Piece) {
    Value Packed = E.roundDown(Count, PackedRows);
    auto Place = [&](Value Row) { return E.add(To, E.mul(Row, Piece)); };
    auto Loop = [&](function_ref<void(Value)> Hint) {
      forEachLayer([&] {
        repeat(E, E.i64(0), Packed, PackedRows, [&](Value Row) {
          Hint(Row);
          Values Pieces;
          for (int64_t K = 0; K < PackedRows; ++K)
            Pieces.push_back(load(source(E.add(Row, K)), Piece));
          auto Together = VectorType::get(PackedRows, Pieces[0].getType());
          store(vector::FromElementsOp::create(E, Together, Pieces),
                Place(Row));
        });
        repeat(E, Packed, Count, 1,
               [&](Value Row) { store(load(source(Row), Piece), Place(Row)); });
      });
    };
    auto LoopWithHints = [&](Value (RowLoops::*Find)(Value), int64_t Every) {
      Loop([&](Value Row) {
        for (int64_t K = 0; K < PackedRows; K += Every)
          emitLineHint(E, (this->*Find)(E.add(Row, K)));
      });
    };
    auto Swept = [&] {
      choose(
          E, E.gt(Gap, CacheLine / PackedRows),
          [&] { LoopWithHints(&RowLoops::sweep, 1); },
          [&] { LoopWithHints(&RowLoops::sweep, PackedRows); });
    };
    auto Hinted = [&] {
      choose(E, E.ne(Gap, 0), Swept,
             [&] { LoopWithHints(&RowLoops::foresee, 1); });
    };
    choose(E, Hints, Hinted, [&] { Loop([](Value) {}); });
  }

  /// Two pieces, which may overlap, cover a row without a loop or a mask.
  void emitHalves(int64_t Piece) {
    Value Second = E.sub(Bytes, Piece);
    forEachRow([&](Value Own, Value Place, Value Later) {
      for (int64_t At = 0; At < 2 * Piece; At += CacheLine)
        hint(Later, At);
      Value Head = load(Own, Piece), Tail = load(E.add(Own, Second), Piece);
      store(Head, Place);
      store(Tail, E.add(Place, Second));
    });
  }

  /// For rows of at least `Piece` bytes.
  void emitLong(int64_t Piece) {
    Value Last = E.sub(Bytes, Piece);
    forEachRow([&](Value Own, Value Place, Value Later) {
      auto Move = [&](Value At) {
        hint(Later, At);
        store(load(E.add(Own, At), Piece), E.add(Place, At));
      };
      auto InPieces = [&] {
        repeat(E, E.i64(0), Last, Piece, Move);
        Move(Last);
      };
      auto ByLibrary = [&] {
        LLVM::MemcpyOp::create(E, toPointer(E, Place), toPointer(E, Own), Bytes,
                               /*isVolatile=*/false);
      };
      if (Later)
        InPieces();
      else
        choose(E, E.lt(Bytes, ShortestLibraryRow), InPieces, ByLibrary);
    });
  }

  /// For rows and places that are multiples of `Piece`.
  void emitStreamed(int64_t Piece) {
    Value Lines = E.roundDown(Bytes, CacheLine);
    forEachRow([&](Value Own, Value Place, Value Later) {
      auto Move = [&](Value At) {
        LLVM::StoreOp::create(E, load(E.add(Own, At), Piece),
                              toPointer(E, E.add(Place, At)), Piece)
            .setNontemporal(true);
      };
      repeat(E, E.i64(0), Lines, CacheLine, [&](Value Line) {
        hint(Later, Line);
        for (int64_t At = 0; At < CacheLine; At += Piece)
          Move(E.add(Line, At));
      });
      repeat(E, Lines, Bytes, Piece, [&](Value At) {
        hint(Later, At);
        Move(At);
      });
    });
    // Nothing else orders such stores before the news that a tile is done.
    LLVM::FenceOp::create(E, LLVM::AtomicOrdering::seq_cst);
  }

private:
  void forEachLayer(function_ref<void()> Visit) {
    repeat(E, E.i64(0), Layers, 1, [&](Value Layer) {
      From = E.add(Source, E.mul(Layer, SourceLayer));
      To = E.add(Target, E.mul(Layer, TargetLayer));
      Visit();
    });
  }

  /// `Move` gets a row, its place, and any later row to fetch. Hints that are
  /// spread among the moves do better than a burst.
  void forEachRow(function_ref<void(Value, Value, Value)> Move) {
    auto Loop = [&](bool IsHinted) {
      forEachLayer([&] {
        repeat(E, E.i64(0), Count, 1, [&](Value Row) {
          Value Later;
          if (IsHinted) {
            Later = E.select(E.eq(Gap, 0), foresee(Row), sweep(Row));
            hint(Later, E.sub(Bytes, 1));
          }
          Move(source(Row), E.add(To, E.mul(Row, TargetStep)), Later);
        });
      });
    };
    choose(E, Hints, [&] { Loop(true); }, [&] { Loop(false); });
  }

  void hint(Value Later, Emitter::Operand At) {
    if (Later)
      emitLineHint(E, E.add(Later, At));
  }

  Value source(Value Row) { return E.add(From, loadWord(E, Offsets, Row)); }

  /// The two choices for the address to fetch while copying a row.
  Value sweep(Value Row) { return E.add(E.add(From, Lead), E.mul(Row, Gap)); }
  Value foresee(Value Row) {
    return E.add(source(E.min(E.add(Row, RowsAhead), E.sub(Count, 1))), Lead);
  }

  Value load(Value Address, int64_t Piece) {
    Type Raw = E.getIntegerType(8 * std::min<int64_t>(Piece, 8));
    if (Piece > 8)
      Raw = VectorType::get(Piece / 8, Raw);
    return LLVM::LoadOp::create(E, Raw, toPointer(E, Address), 1);
  }

  void store(Value Raw, Value Address) {
    LLVM::StoreOp::create(E, Raw, toPointer(E, Address), 1);
  }

  Emitter &E;
  /// A hint is for the row `RowsAhead` later, and `Lead` bytes further on. With
  /// a `Gap`, it takes the rows to lie in order, that far apart.
  Value Lead, RowsAhead, Gap, Hints;
  /// The layer's start on each side.
  Value From, To;
};

/// Chooses the hints and the loop. Each loop has a function of its own, since
/// together they would run out of registers.
class RowCopier : Job {
public:
  RowCopier(Emitter &E, ValueRange Own, int64_t ElementBytes)
      : Job(Own), E(E), Arguments(Own.take_front(Size)), WholeBytes(Own[Size]),
        ElementBytes(ElementBytes) {}

  void run() {
    planHints();
    choose(
        E, emitStreams(),
        [&] { call("streamed", &RowLoops::emitStreamed, StreamAlignment); },
        [&] { callBySize(ElementBytes); });
  }

private:
  /// A store that bypasses the caches is slow unless others complete its line.
  Value emitStreams() {
    Value Between = E.select(E.gt(Layers, 1), TargetLayer, 0);
    Value Starts = E.bitOr(E.bitOr(Target, Between), Bytes);
    Value FollowOn = E.both(E.eq(TargetStep, Bytes),
                            E.gt(E.mul(Count, Bytes), BytesAhead - 1));
    return E.both(E.both(E.isMultiple(Starts, StreamAlignment), FollowOn),
                  E.gt(WholeBytes, FewestStreamedBytes - 1));
  }

  /// A guess at how far the rows lie apart, from a few of them.
  Value sampleSpread() {
    constexpr int64_t Samples = 8;
    auto Widen = [&](Value Row, ValueRange Range) -> Values {
      Value Offset = loadWord(E, Offsets, Row);
      return {E.min(Range[0], Offset), E.max(Range[1], Offset)};
    };
    Value Last = loadWord(E, Offsets, E.sub(Count, 1));
    Values Range = E.forLoop(E.i64(0), Count, E.ceilDiv(Count, Samples),
                             {Last, Last}, Widen);
    return E.sub(Range[1], Range[0]);
  }

  Value cover(Value Extent, Value Part) {
    return E.add(E.div(E.sub(Extent, 1), Part), 1);
  }

  /// Hints run a layer ahead where a cache can hold one, and else along the
  /// picks, if those lie far apart.
  void planHints() {
    Value Spread = sampleSpread();
    Value Ahead = E.min(cover(E.i64(BytesAhead), Bytes), MostRowsAhead);
    Value Touched = E.mul(Count, E.add(Bytes, CacheLine));
    auto ByLayers = [&]() -> Values {
      // Memory delivers a layer in order twice as fast as in the order of its
      // picks, which pays if they touch most of its lines.
      Value Sweeps = E.both(E.lt(SourceLayer, Touched),
                            E.gt(E.mul(Spread, 4), SourceLayer));
      return {E.mul(cover(Ahead, Count), SourceLayer), E.i64(0),
              E.select(Sweeps, cover(SourceLayer, Count), 0)};
    };
    auto ByPicks = [&]() -> Values {
      Value Pays =
          E.both(E.gt(Spread, MostCachedBytes), E.lt(Bytes, LongestHintedRow));
      Value Rows = E.select(Pays, Ahead, 0);
      repeat(E, E.i64(0), E.min(Rows, Count), 1, [&](Value Row) {
        emitRowHint(E, E.add(Source, loadWord(E, Offsets, Row)), Bytes);
      });
      return {E.i64(0), Rows, E.i64(0)};
    };
    Value HasLayers =
        E.both(E.gt(Layers, 1), E.gt(SourceLayer, SmallestHintedLayer));
    Value LayerFits = E.lt(E.min(SourceLayer, Touched), MostCachedBytes);
    Arguments.append(E.ifElse(E.both(HasLayers, LayerFits), ByLayers, ByPicks));
  }

  void call(StringRef Name, void (RowLoops::*Emit)(int64_t), int64_t Piece) {
    callShared(E, "copy_" + Name + Twine(Piece), {}, Arguments,
               [&](ValueRange Own) {
                 (RowLoops(E, Own).*Emit)(Piece);
                 return Values();
               });
  }

  /// For rows of at least `Piece` bytes.
  void callBySize(int64_t Piece) {
    auto Halves = [&] { call("halves", &RowLoops::emitHalves, Piece); };
    auto Fitting = [&] {
      if (Piece > 8)
        return Halves();
      choose(
          E, E.both(E.eq(Bytes, Piece), E.eq(TargetStep, Piece)),
          [&] { call("packed", &RowLoops::emitPacked, Piece); }, Halves);
    };
    auto Longer = [&] {
      if (Piece < CacheLine)
        return callBySize(2 * Piece);
      call("long", &RowLoops::emitLong, Piece);
    };
    choose(E, E.lt(Bytes, Piece < 8 ? 2 * Piece : (2 * Piece) + 1), Fitting,
           Longer);
  }

  Emitter &E;
  Values Arguments;
  Value WholeBytes;
  int64_t ElementBytes;
};

} // namespace

void emitLineHint(Emitter &E, Value Address) {
  E.prefetch(toPointer(E, Address));
}

void emitRowHint(Emitter &E, Value Address, Value Bytes) {
  // The trips then follow the size alone, wherever the row starts in its line.
  Value Last = E.add(Address, E.sub(E.min(Bytes, MostHintedBytes), 1));
  repeat(E, Address, Last, CacheLine,
         [&](Value Line) { emitLineHint(E, Line); });
  emitLineHint(E, Last);
}

void emitCopyRows(Emitter &E, CopyRowsOp Op,
                  function_ref<Value(Value)> GetBase) {
  auto Address = [&](Value Tensor) -> Value {
    return LLVM::PtrToIntOp::create(E, E.getI64Type(), GetBase(Tensor));
  };
  Type Element = Op.getSource().getType().getElementType();
  int64_t Size = Element.getIntOrFloatBitWidth() / 8;
  Values Arguments = {GetBase(Op.getOffsets()),
                      Op.getLayers(),
                      Op.getCount(),
                      E.mul(Op.getWidth(), Size),
                      E.add(Address(Op.getSource()), Op.getSourceStart()),
                      Op.getSourceLayer(),
                      E.add(Address(Op.getTarget()), Op.getTargetStart()),
                      Op.getTargetLayer(),
                      Op.getTargetStep(),
                      E.mul(Op.getWhole(), Size)};
  callShared(E, "copy_rows", Element, Arguments, [&](ValueRange Own) {
    RowCopier(E, Own, Size).run();
    return Values();
  });
}

} // namespace opkiln
