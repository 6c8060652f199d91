#include "dialect/Transforms/LaneAccesses.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace opkiln {
namespace {

using Inline = View::Inline;

/// The choice of a way by layout, which loads and stores share.
class LaneAccess {
public:
  template <typename LanesOp>
  LaneAccess(Emitter &E, View &Tensor, LanesOp Op, VectorType Shape)
      : E(E), Tensor(&Tensor), Shape(Shape), Lanes(Shape.getNumElements()),
        Indices(Op.getIndices()), Mask(Op.getMask()), Along(Op.getAlong()),
        Dense(Op.getDense()), Aligned(Op.getAligned()) {}
  virtual ~LaneAccess() = default;

  Values emit() {
    // Masks on narrow elements take a branch for each lane, before AVX-512.
    Inline Chosen = Mask ? Inline::Wide : Inline::All;
    auto Plain = [&](const Storage &Stored) {
      return Along ? together(Stored, Tensor->denseOffset(Indices, Along))
                   : scattered(Stored);
    };
    return Tensor->forInlineStorage(Along ? Chosen : Inline::Usual,
                                    Dense ? E.boolean(true)
                                          : Tensor->isDense(Along),
                                    Plain, [&] { return otherwise(); });
  }

protected:
  /// For neighbours in memory from `Offset` on.
  virtual Values together(const Storage &Stored, Value Offset) = 0;
  /// For any indices, given one stride for each dimension.
  virtual Values scattered(const Storage &Stored) = 0;
  /// For all the lanes, each at its own address.
  virtual Values apart(const Storage &Stored, ValueRange Addresses) = 0;
  /// What the loop over lanes carries, and one of its trips.
  virtual Values begin() = 0;
  virtual Values accessLane(Value Lane, Value Offset, ValueRange Sofar) = 0;
  /// For a run whose step is not 1. It divides only where it cannot step.
  virtual Values spaced(const View::Run &Span) {
    auto Advance = [&](Value Lane, ValueRange Place) {
      Value Offset = Place[0], Room = Place[1];
      Value GoesOn = E.gt(Room, 1);
      auto Step = [&]() -> Values {
        return {E.add(Offset, E.select(GoesOn, Span.Step, Span.Jump))};
      };
      auto Divide = [&] { return Values{findOffset(E.add(Lane, 1))}; };
      Value Steps = E.bitOr(E.bitOr(Span.Jumps, Span.IsEven), GoesOn);
      return Values{E.ifElse(Steps, Step, Divide)[0],
                    E.select(GoesOn, E.sub(Room, 1), Span.RowSize)};
    };
    return oneByOne(
        {Span.First, Span.Room},
        [](Value, ValueRange Place) { return Place[0]; }, Advance);
  }

  /// For every layout and dtype, in a function that all kernels share.
  virtual Values otherwise() {
    Values Operands = Indices;
    Operands.push_back(maskOrAll());
    if (Elements)
      Operands.push_back(Elements);
    std::string Name = Elements ? "store_lanes" : "load_lanes";
    if (Along)
      Name += "_along" + std::to_string(*Along);
    return Tensor->outOfLine(Name, Operands, [&](View &Any, ValueRange Own) {
      size_t Rank = Indices.size();
      llvm::SaveAndRestore OwnTensor(Tensor, &Any);
      llvm::SaveAndRestore OwnIndices(Indices, Values(Own.take_front(Rank)));
      llvm::SaveAndRestore OwnMask(Mask, Own[Rank]);
      llvm::SaveAndRestore OwnElements(Elements,
                                       Elements ? Own.back() : Value());
      llvm::SaveAndRestore Unaligned(Aligned, false);
      return anyLayout();
    });
  }

  Value extract(Value V, Value Lane) {
    if (!isa<VectorType>(V.getType()))
      return V;
    return LLVM::ExtractElementOp::create(E, V, Lane);
  }

  Value maskOrAll() { return Mask ? Mask : E.splat(E.boolean(true), Lanes); }

  Value addresses(const Storage &Stored) {
    return Tensor->address(
        Stored, E.splat(Tensor->denseOffset(Indices, std::nullopt), Lanes));
  }

  unsigned getAlignment(const Storage &Stored) const {
    return Aligned ? Stored.getBytes() * Lanes : Tensor->getAlignment(Stored);
  }

  Emitter &E;
  View *Tensor;
  VectorType Shape;
  int64_t Lanes;
  Values Indices;
  Value Mask;
  std::optional<unsigned> Along;
  /// What a store writes.
  Value Elements;

private:
  Values anyLayout() {
    if (!Along)
      return oneByOne(
          {}, [&](Value Lane, ValueRange) { return findOffset(Lane); },
          [](Value, ValueRange) { return Values(); });
    View::Run Span = Tensor->findRun(Indices, *Along, Lanes);
    auto Together = [&] {
      return Tensor->forEachStorage(
          [&](const Storage &Stored) { return together(Stored, Span.First); });
    };
    return E.ifElse(E.both(Span.IsEven, E.eq(Span.Step, 1)), Together,
                    [&] { return evenlyOrSpaced(Span); });
  }

  /// A whole vector with one step needs no loop, and converts all at once.
  Values evenlyOrSpaced(const View::Run &Span) {
    auto Spaced = [&] { return spaced(Span); };
    if (Tensor->isOnGPU())
      return Spaced();
    auto Evenly = [&](const Storage &Stored) {
      Values Addresses = {Tensor->address(Stored, Span.First)};
      while (std::ssize(Addresses) < Lanes)
        Addresses.push_back(
            addressOf(E, Addresses.back(), Stored.getType(), Span.Step));
      return apart(Stored, Addresses);
    };
    Value IsWhole = E.eq(E.maskBits(maskOrAll()), -1);
    Value Steps = E.both(Span.IsEven, E.ne(Span.Step, 0));
    return Tensor->forInlineStorage(Inline::Usual, E.both(Steps, IsWhole),
                                    Evenly, Spaced);
  }

  Value findOffset(Value Lane) {
    Values Own = llvm::map_to_vector(
        Indices, [&](Value Index) { return extract(Index, Lane); });
    if (Along)
      Own[*Along] = E.add(Own[*Along], Lane);
    return Tensor->offset(Own);
  }

  /// Both functions take a lane and its place, which starts as `Start`.
  Values oneByOne(Values Start,
                  function_ref<Value(Value, ValueRange)> GetOffset,
                  function_ref<Values(Value, ValueRange)> Advance) {
    size_t Size = Start.size();
    Value Active = Mask ? E.resize(E.maskBits(Mask), 64) : E.i64(-1);
    auto VisitLane = [&](Value Lane, ValueRange State) {
      ValueRange Place = State.take_front(Size), Sofar = State.drop_front(Size);
      Values Results = E.ifElse(
          E.resize(E.shr(Active, Lane), 1),
          [&] { return accessLane(Lane, GetOffset(Lane, Place), Sofar); },
          [&] { return Values(Sofar); });
      Values Next = Advance(Lane, Place);
      Next.append(Results);
      return Next;
    };
    Start.append(begin());
    Values Last = E.forLoop(E.i64(0), E.i64(Lanes), 1, Start, VisitLane);
    return Values(llvm::drop_begin(Last, Size));
  }

  bool Dense, Aligned;
};

class LaneLoad final : public LaneAccess {
public:
  LaneLoad(Emitter &E, View &Tensor, LoadLanesOp Op)
      : LaneAccess(E, Tensor, Op, Op.getType()) {}

private:
  Value clearIdleLanes(Value Loaded) {
    return Mask ? E.select(Mask, Loaded, E.zero(Loaded.getType())) : Loaded;
  }

  Values together(const Storage &Stored, Value Offset) override {
    VectorType Raw = Shape.clone(Stored.getType());
    Value Address = Tensor->address(Stored, Offset);
    if (!Mask)
      return {Stored.decode(
          E, LLVM::LoadOp::create(E, Raw, Address, getAlignment(Stored)))};
    return {Stored.decode(E, LLVM::MaskedLoadOp::create(
                                 E, Raw, Address, Mask, E.zero(Raw),
                                 getAlignment(Stored), /*nontemporal=*/false))};
  }

  Values scattered(const Storage &Stored) override {
    VectorType Raw = Shape.clone(Stored.getType());
    if (!Tensor->isOnGPU())
      return {Stored.decode(E, gatherByLoads(Raw, addresses(Stored)))};
    return {Stored.decode(
        E, LLVM::masked_gather::create(E, Raw, addresses(Stored), maskOrAll(),
                                       E.zero(Raw), getAlignment(Stored)))};
  }

  Values apart(const Storage &Stored, ValueRange Addresses) override {
    Values Loaded = llvm::map_to_vector(Addresses, [&](Value Address) -> Value {
      return LLVM::LoadOp::create(E, Stored.getType(), Address, 1);
    });
    return {Stored.decode(E, vector::FromElementsOp::create(
                                 E, Shape.clone(Stored.getType()), Loaded))};
  }

  /// An input that broadcasts along the lanes is too usual for a call.
  Values otherwise() override {
    if (!Along || !Tensor->isArgument())
      return LaneAccess::otherwise();
    Value IsBroadcast = E.both(
        E.both(Tensor->isDense(std::nullopt), E.eq(Tensor->stride(*Along), 0)),
        Mask ? E.any(Mask) : Value());
    auto Broadcast = [&]() -> Values {
      return {clearIdleLanes(E.splat(Tensor->loadAt(Indices), Lanes))};
    };
    return E.ifElse(IsBroadcast, Broadcast,
                    [&] { return LaneAccess::otherwise(); });
  }

  /// Plain loads overlap their cache misses, which AMD's gathers do not, and
  /// need no branch: idle lanes read a spare word instead.
  Value gatherByLoads(VectorType Raw, Value Addresses) {
    Type Word = E.getI64Type();
    Value Words = LLVM::PtrToIntOp::create(E, Raw.clone(Word), Addresses);
    if (Mask) {
      Value Spare =
          LLVM::AllocaOp::create(E, getPointerType(E), Word, E.i64(1));
      Words =
          E.select(Mask, Words,
                   E.splat(LLVM::PtrToIntOp::create(E, Word, Spare), Lanes));
    }
    Values Loaded;
    for (int64_t Lane = 0; Lane < Lanes; ++Lane) {
      Value Address = LLVM::IntToPtrOp::create(E, getPointerType(E),
                                               extract(Words, E.i64(Lane)));
      Loaded.push_back(
          LLVM::LoadOp::create(E, Raw.getElementType(), Address, 1));
    }
    return clearIdleLanes(vector::FromElementsOp::create(E, Raw, Loaded));
  }

  Values spaced(const View::Run &Span) override {
    Value IsBroadcast = E.both(E.both(Span.IsEven, E.eq(Span.Step, 0)),
                               Mask ? E.any(Mask) : Value());
    return E.ifElse(
        IsBroadcast,
        [&]() -> Values {
          return {clearIdleLanes(E.splat(Tensor->load(Span.First), Lanes))};
        },
        [&] { return LaneAccess::spaced(Span); });
  }

  Values begin() override { return {E.zero(Shape)}; }

  Values accessLane(Value Lane, Value Offset, ValueRange Sofar) override {
    // A dynamic insertion would go through memory and stall each trip.
    Value IsLane = E.eq(E.ramp(E.zero(E.getI32Type()), Lanes),
                        E.splat(E.resize(Lane, 32), Lanes));
    return {E.select(IsLane, E.splat(Tensor->load(Offset), Lanes), Sofar[0])};
  }
};

class LaneStore final : public LaneAccess {
public:
  LaneStore(Emitter &E, View &Tensor, StoreLanesOp Op)
      : LaneAccess(E, Tensor, Op, Op.getValue().getType()),
        Streams(Op.getDense() && Op->hasAttr(StreamsAttr)) {
    Elements = Op.getValue();
  }

private:
  Values together(const Storage &Stored, Value Offset) override {
    Value Raw = Stored.encode(E, Elements);
    Value Address = Tensor->address(Stored, Offset);
    // LLVM would make a masked store of a conditional update, which is slow on
    // AMD's processors.
    if (!Mask && !Tensor->isOnGPU() && !Tensor->isArgument())
      Raw = E.keepApart(Raw);
    if (Mask)
      LLVM::MaskedStoreOp::create(E, Raw, Address, Mask, getAlignment(Stored));
    else if (Streams)
      LLVM::StoreOp::create(
          E, Raw, Address,
          std::min<unsigned>(StreamAlignment, Lanes * Stored.getBytes()))
          .setNontemporal(true);
    else
      LLVM::StoreOp::create(E, Raw, Address, getAlignment(Stored));
    return {};
  }

  Values scattered(const Storage &Stored) override {
    Value Raw = Stored.encode(E, Elements);
    LLVM::masked_scatter::create(E, Raw, addresses(Stored), maskOrAll(),
                                 getAlignment(Stored));
    return {};
  }

  Values apart(const Storage &Stored, ValueRange Addresses) override {
    Value Raw = Stored.encode(E, Elements);
    for (int64_t Lane = 0; Lane < Lanes; ++Lane)
      LLVM::StoreOp::create(E, extract(Raw, E.i64(Lane)), Addresses[Lane], 1);
    return {};
  }

  Values begin() override { return {}; }

  Values accessLane(Value Lane, Value Offset, ValueRange) override {
    Tensor->store(extract(Elements, Lane), Offset);
    return {};
  }

  bool Streams;
};

} // namespace

Value emitLoadLanes(Emitter &E, View &Tensor, LoadLanesOp Op) {
  return LaneLoad(E, Tensor, Op).emit()[0];
}

void emitStoreLanes(Emitter &E, View &Tensor, StoreLanesOp Op) {
  LaneStore(E, Tensor, Op).emit();
}

} // namespace opkiln
