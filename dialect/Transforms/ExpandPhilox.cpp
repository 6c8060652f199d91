#include "dialect/Transforms/Emitter.h"
#include "dialect/Transforms/Passes.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_EXPANDPHILOX
#include "dialect/Transforms/Passes.h.inc"

namespace {

// Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
constexpr int Rounds = 10;
constexpr size_t Words = 4;
constexpr std::array<int64_t, 2> Multipliers = {0xD2511F53, 0xCD9E8D57};
constexpr std::array<int64_t, 2> KeySteps = {0x9E3779B9, 0xBB67AE85};
constexpr int64_t WordMask = 0xFFFFFFFF;

/// A kernel with more draws has much else to do, so a loop over the rounds does
/// not slow it. Unrolled, they would take half of its compile time.
constexpr int MostUnrolled = 4;

/// Four words, then the two of the key. Each stays a scalar until it meets one
/// that has lanes.
using State = Values;

class BlockBuilder {
public:
  BlockBuilder(Emitter &E, bool GPU) : E(E), GPU(GPU) {}

  Values build(PhiloxOp::Adaptor Op, Type Result, bool Unrolled) {
    auto Vector = dyn_cast<VectorType>(Result);
    // After two rounds every word has lanes.
    constexpr int RoundsPerTrip = 2;
    Unrolled |= GPU || !Vector;
    State Now = advance(begin(Op), Unrolled ? Rounds : RoundsPerTrip);
    if (Vector)
      for (Value &Word : MutableArrayRef(Now).take_front(Words))
        Word = E.splat(Word, Vector.getNumElements());
    if (!Unrolled)
      Now = E.forLoop(E.i64(RoundsPerTrip), E.i64(Rounds), RoundsPerTrip, Now,
                      [&](Value, ValueRange Carried) {
                        return advance(Carried, RoundsPerTrip);
                      });
    Values Block = {Now[0], Now[1], cross(Now[2]), cross(Now[3])};
    for (Value &Word : Block)
      Word = isCPUVector(Word) ? E.keepApart(Word) : Word;
    return Block;
  }

private:
  bool isCPUVector(Value Word) const {
    return !GPU && isa<VectorType>(Word.getType());
  }

  State begin(PhiloxOp::Adaptor Op) {
    auto [Word2, Word3] = split(Op.getOffset());
    auto [Key0, Key1] = split(Op.getSeed());
    return {Op.getLow(),  Op.getHigh(), cross(Word2),
            cross(Word3), Key0,         cross(Key1)};
  }

  State advance(State Now, int Count) {
    for (int Round = 0; Round < Count; ++Round) {
      auto [Low0, High0] = multiply(Now[0], Multipliers[0]);
      auto [Low2, High2] = multiply(Now[2], Multipliers[1]);
      // The key meets the older word first, which shortens the critical path.
      Now = {mix(High2, mix(Now[1], Now[4])), Low2,
             mix(High0, mix(Now[3], Now[5])), Low0,
             E.add(Now[4], KeySteps[0]),      E.add(Now[5], KeySteps[1])};
    }
    return Now;
  }

  std::array<Value, 2> split(Value Wide) {
    return {E.resize(Wide, 32), E.resize(E.shr(Wide, 32), 32)};
  }

  /// Repeats a shuffle of four lanes along two vectors, where 4 to 7 pick from
  /// the second. x86 does that in one instruction.
  Value shuffleFours(Value A, Value B, std::array<int64_t, 4> Pattern) {
    int64_t Lanes = cast<VectorType>(A.getType()).getNumElements();
    SmallVector<int64_t> Picks;
    for (int64_t First = 0; First < Lanes; First += 4)
      for (int64_t Pick : Pattern)
        Picks.push_back(First + (Pick < 4 ? Pick : Lanes + Pick - 4));
    return E.createOrFold<vector::ShuffleOp>(A, B, Picks);
  }

  /// Exchanges the middle two of every four lanes.
  Value cross(Value Word) {
    return isCPUVector(Word) ? shuffleFours(Word, Word, {0, 2, 1, 3}) : Word;
  }

  /// The even and the odd lanes multiply apart, and their quickest reunion
  /// leaves them crossed. Products of each pair of words go to the other pair,
  /// so it is enough that the second pair stays crossed throughout.
  std::array<Value, 2> multiply(Value Word, int64_t Factor) {
    if (!isCPUVector(Word))
      return split(E.mul(E.resize(Word, 64), Factor));
    auto Narrow = cast<VectorType>(Word.getType());
    Value Pairs = vector::BitCastOp::create(
        E, VectorType::get(Narrow.getNumElements() / 2, E.getI64Type()), Word);
    auto Multiply = [&](Value Half) -> Value {
      return vector::BitCastOp::create(E, Narrow, E.mul(Half, Factor));
    };
    Value Even = Multiply(E.bitAnd(Pairs, WordMask));
    Value Odd = Multiply(E.shr(Pairs, 32));
    return {E.keepApart(shuffleFours(Even, Odd, {0, 2, 4, 6})),
            E.keepApart(shuffleFours(Even, Odd, {1, 3, 5, 7}))};
  }

  Value mix(Value A, Value B) {
    if (isa<VectorType>(B.getType()))
      std::swap(A, B);
    auto Vector = dyn_cast<VectorType>(A.getType());
    return E.bitXor(A, Vector ? E.splat(B, Vector.getNumElements()) : B);
  }

  Emitter &E;
  bool GPU;
};

/// Computes the halves of a vector of over `MostLanes` one after the other.
Values expand(Emitter &E, BlockBuilder &Blocks, ValueRange Operands, Type Word,
              int64_t MostLanes, bool Unrolled) {
  auto Vector = dyn_cast<VectorType>(Word);
  if (!Vector || Vector.getNumElements() <= MostLanes)
    return Blocks.build(Operands, Word, Unrolled);
  int64_t Half = Vector.getNumElements() / 2;
  auto ExpandFrom = [&](int64_t First) {
    Values Own = llvm::map_to_vector(Operands, [&](Value Whole) {
      return isa<VectorType>(Whole.getType()) ? E.slice(Whole, First, Half)
                                              : Whole;
    });
    return expand(E, Blocks, Own, VectorType::get(Half, E.getI32Type()),
                  MostLanes, Unrolled);
  };
  Values Lower = ExpandFrom(0);
  for (auto [Joined, Upper] : llvm::zip_equal(Lower, ExpandFrom(Half)))
    Joined = E.join(Joined, Upper);
  return Lower;
}

struct ExpandPhilox : impl::ExpandPhiloxBase<ExpandPhilox> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<PhiloxOp> Ops = collect<PhiloxOp>(getOperation());
    DenseMap<KernelOp, int> Counts;
    for (PhiloxOp Op : Ops)
      ++Counts[Op->getParentOfType<KernelOp>()];
    for (PhiloxOp Op : Ops) {
      bool Unrolled = Counts[Op->getParentOfType<KernelOp>()] <= MostUnrolled;
      Emitter E(Op);
      BlockBuilder Blocks(E, GPU);
      replaceOp(Op, expand(E, Blocks, Op->getOperands(),
                           Op.getWord0().getType(), MostLanes, Unrolled));
    }
  }
};

} // namespace
} // namespace opkiln
