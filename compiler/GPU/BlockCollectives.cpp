#include "compiler/GPU/BlockCollectives.h"

#include "compiler/GPU/Passes.h"

using namespace mlir;

namespace opkiln {
namespace {

constexpr int64_t WarpSize = 32;
constexpr int64_t Warps = BlockThreads / WarpSize;
/// A rank matches digits in parts that have as many values as a warp has lanes.
constexpr int64_t PartBits = 5;
/// Enough for any counters that fit a scratch array.
constexpr int64_t MostParts = 3;

/// Combines the lower half with the upper half, until one value is left.
Value halve(Values Parts, function_ref<Value(Value, Value)> Combine) {
  for (size_t Half = Parts.size() / 2; Half > 0; Half /= 2)
    for (size_t I = 0; I < Half; ++I)
      Parts[I] = Combine(Parts[I], Parts[I + Half]);
  return Parts[0];
}

} // namespace

Value BlockCollectives::getExchange() {
  if (!Exchange) {
    OpBuilder Top = OpBuilder::atBlockBegin(Kernel.getBody());
    Exchange = ScratchOp::create(
        Top, E.getLoc(), TensorType::get(E.getContext(), E.getI32Type(), 1, 0),
        MostParts * BlockThreads);
  }
  return Exchange;
}

Values BlockCollectives::split(Value Number) {
  unsigned Width = Number.getType().getIntOrFloatBitWidth();
  Value Bits = E.bitcast(Number, E.getIntegerType(Width));
  if (Width == 32)
    return {Bits};
  return {E.resize(Bits, 32), E.resize(E.shr(Bits, 32), 32)};
}

Value BlockCollectives::join(ValueRange Words, Type Type) {
  if (Words.size() == 1)
    return E.bitcast(Words[0], Type);
  Value High = E.shl(E.resize(Words[1], 64), 32);
  return E.bitcast(E.bitOr(E.resize(Words[0], 64), High), Type);
}

Value BlockCollectives::shuffle(Value Number, Value FromLane) {
  Values Words = split(Number);
  for (Value &Word : Words)
    Word = gpu::ShuffleOp::create(E, Word, E.resize(FromLane, 32),
                                  E.integer(E.getI32Type(), WarpSize),
                                  gpu::ShuffleMode::IDX)
               .getShuffleResult();
  return join(Words, Number.getType());
}

// The halves of the op's order lie first within a thread, then across warps,
// and last across lanes. Every warp takes the later steps, and so has the
// total.
Values BlockCollectives::expand(ReduceOp Reduce) {
  auto Combine = [&](Value A, Value B) {
    return arith::getReductionOp(Reduce.getKind(), E, E.getLoc(), A, B);
  };
  Value Identity = arith::ConstantOp::create(E, Reduce.getIdentity());
  Value Array = Reduce.getScratch();
  auto Size = static_cast<int64_t>(
      llvm::bit_ceil(Array.getDefiningOp<ScratchOp>().getSize()));
  Values Own;
  for (int64_t First = 0; First < Size; First += BlockThreads) {
    Value Index = E.add(Thread, First);
    Value InRange = E.lt(Index, Reduce.getCount());
    Own.push_back(E.select(InRange, E.load(Array, Index, InRange), Identity));
  }
  Values Words = split(halve(Own, Combine));
  for (auto [Number, Word] : llvm::enumerate(Words))
    StoreOp::create(E, Word, getExchange(),
                    E.add(Thread, Number * BlockThreads), Value());
  gpu::BarrierOp::create(E);

  Value Lane = E.rem(Thread, WarpSize);
  Values Column;
  for (int64_t First = 0; First < BlockThreads; First += WarpSize) {
    for (auto [Number, Word] : llvm::enumerate(Words))
      Word = E.load(Exchange, E.add(Lane, First + (Number * BlockThreads)));
    Column.push_back(join(Words, Reduce.getType()));
  }
  // Each kind commutes, so both lanes of a pair get the same bits.
  Value Total = halve(Column, Combine);
  for (int64_t Distance = WarpSize / 2; Distance > 0; Distance /= 2)
    Total = Combine(Total, shuffle(Total, E.bitXor(Lane, Distance)));
  gpu::BarrierOp::create(E);
  return {Combine(Total, Identity)};
}

Value BlockCollectives::scanWarp(Value Number) {
  Value Lane = E.rem(Thread, WarpSize);
  for (int64_t Distance = 1; Distance < WarpSize; Distance *= 2) {
    Value Earlier = shuffle(Number, E.rem(E.sub(Lane, Distance), WarpSize));
    Number = E.select(E.lt(Lane, Distance), Number, E.add(Number, Earlier));
  }
  return Number;
}

// In rounds of one element a thread.
Values BlockCollectives::expand(ScanOp Scan) {
  Value Array = Scan.getScratch();
  Value WarpTotals = ScratchOp::create(E, Array.getType(), Warps);
  Value Warp = E.div(Thread, WarpSize);
  auto Round = [&](Value First, ValueRange Carry) -> Values {
    Value Index = E.add(First, Thread);
    Value InRange = E.lt(Index, Scan.getCount());
    Value InWarp = scanWarp(E.load(Array, Index, InRange));
    StoreOp::create(E, InWarp, WarpTotals, Warp,
                    E.isMultiple(E.add(Thread, 1), WarpSize));
    gpu::BarrierOp::create(E);

    Value Total = Carry[0];
    Value Before = Total;
    for (int64_t Other = 0; Other < Warps; ++Other) {
      Before = E.select(E.eq(Warp, Other), Total, Before);
      Total = E.add(Total, E.load(WarpTotals, E.i64(Other)));
    }
    StoreOp::create(E, E.add(Before, InWarp), Array, Index, InRange);
    gpu::BarrierOp::create(E);
    return {Total};
  };
  return E.forLoop(E.i64(0), Scan.getCount(), BlockThreads,
                   E.zero(Scan.getType()), Round);
}

// In rounds of one element a thread. For each part of its digit, a thread sets
// its lane's bit in the mask of its warp and that part's value. The threads
// with an equal digit are then those in all the masks that it chose.
Values BlockCollectives::expand(RankOp Rank) {
  Type Word = E.getI32Type();
  unsigned Width =
      Rank.getNext().getType().getElementType().getIntOrFloatBitWidth();
  int64_t Parts = std::max<int64_t>(
      llvm::divideCeil(llvm::Log2_64(Rank.getBins()), PartBits), 1);
  Value Masks = getExchange();
  auto ClearMasks = [&] {
    for (int64_t Part = 0; Part < Parts; ++Part)
      StoreOp::create(E, E.zero(Word), Masks,
                      E.add(Thread, Part * BlockThreads), Value());
    gpu::BarrierOp::create(E);
  };
  auto CountBits = [&](Value Mask) -> Value {
    return LLVM::CtPopOp::create(E, Mask);
  };
  Value WarpStart = E.roundDown(Thread, WarpSize);
  Value LaneBit =
      E.shl(E.integer(Word, 1), E.resize(E.rem(Thread, WarpSize), 32));

  auto Round = [&](Value First, ValueRange) {
    Value Index = E.add(First, Thread);
    Value InRange = E.lt(Index, Rank.getCount());
    Value Bin = E.bitAnd(E.resize(E.load(Rank.getDigits(), Index, InRange), 64),
                         Rank.getBins() - 1);
    Values Columns;
    for (int64_t Part = 0; Part < Parts; ++Part) {
      Columns.push_back(E.add(E.rem(E.shr(Bin, Part * PartBits), WarpSize),
                              Part * BlockThreads));
      AtomicOp::create(E, arith::AtomicRMWKind::ori, LaneBit, Masks,
                       E.add(Columns.back(), WarpStart), InRange);
    }
    gpu::BarrierOp::create(E);

    Value Equal = E.zero(Word);
    Value Earlier = Equal;
    for (int64_t Start = 0; Start < BlockThreads; Start += WarpSize) {
      Value Peers;
      for (Value Column : Columns)
        Peers = E.both(Peers, E.load(Masks, E.add(Column, Start)));
      Value InWarp = CountBits(E.bitAnd(Peers, E.sub(LaneBit, 1)));
      Earlier = E.select(E.eq(WarpStart, Start), E.add(Equal, InWarp), Earlier);
      Equal = E.add(Equal, CountBits(Peers));
    }
    Value Place = E.add(E.load(Rank.getNext(), Bin), E.resize(Earlier, Width));
    gpu::BarrierOp::create(E);

    StoreOp::create(E, Place, Rank.getDigits(), Index, InRange);
    StoreOp::create(E, E.add(Place, 1), Rank.getNext(), Bin,
                    E.both(InRange, E.eq(E.add(Earlier, 1), Equal)));
    ClearMasks();
    return Values();
  };
  ClearMasks();
  return E.forLoop(E.i64(0), Rank.getCount(), BlockThreads, {}, Round);
}

} // namespace opkiln
