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
constexpr int64_t AttemptShift = 44;
constexpr int64_t WordMask = 0xFFFFFFFF;

/// A kernel with more draws has much else to do, so a loop over the rounds does
/// not slow it. Unrolled, they would take half of its compile time.
constexpr int MostUnrolled = 4;

/// Computes blocks. A word is the low 32 bits of an integer of `Bits` bits, and
/// stays a scalar until it meets one that has lanes.
class BlockBuilder {
public:
  BlockBuilder(Emitter &E, unsigned Bits) : E(E), Bits(Bits) {}

  /// Four words, then the two of the key.
  Values begin(ValueRange Operands) {
    Value Attempt = E.shl(E.resize(Operands[3], 64), AttemptShift);
    Values State;
    for (Value Wide : {mix(Operands[2], Attempt), Operands[1], Operands[0]})
      llvm::append_range(State, split(Wide));
    return State;
  }

  Values advance(Values State, int Count) {
    for (int Round = 0; Round < Count; ++Round) {
      auto [Low0, High0] = multiply(State[0], Multipliers[0]);
      auto [Low2, High2] = multiply(State[2], Multipliers[1]);
      // The key meets the older word first, which shortens the critical path.
      State = {
          mix(High2, mix(State[1], State[4])), Low2,
          mix(High0, mix(State[3], State[5])), Low0,
          E.add(State[4], KeySteps[0]),        E.add(State[5], KeySteps[1])};
    }
    return State;
  }

private:
  std::array<Value, 2> split(Value Wide) {
    return {E.resize(Wide, Bits), E.resize(E.shr(Wide, 32), Bits)};
  }

  std::array<Value, 2> multiply(Value Word, int64_t Factor) {
    return split(E.mul(E.bitAnd(E.resize(Word, 64), WordMask), Factor));
  }

  Value mix(Value A, Value B) {
    if (isa<VectorType>(B.getType()))
      std::swap(A, B);
    auto Vector = dyn_cast<VectorType>(A.getType());
    return E.bitXor(A, Vector ? E.splat(B, Vector.getNumElements()) : B);
  }

  Emitter &E;
  unsigned Bits;
};

Values expandInWords(PhiloxOp Op) {
  Emitter E(Op);
  BlockBuilder Block(E, 32);
  Values State = Block.advance(Block.begin(Op->getOperands()), Rounds);
  State.resize(Words);
  return State;
}

/// Every other lane of a vector. That of a ramp is built anew, with no shuffle.
Value takeAlternate(Emitter &E, Value Input, int64_t Parity) {
  auto Vector = dyn_cast<VectorType>(Input.getType());
  if (!Vector)
    return Input;
  int64_t Half = Vector.getNumElements() / 2;
  if (auto Splat = Input.getDefiningOp<vector::BroadcastOp>())
    return E.splat(Splat.getSource(), Half);
  if (auto Sum = Input.getDefiningOp<arith::AddIOp>()) {
    Value Left = takeAlternate(E, Sum.getLhs(), Parity);
    return E.add(Left, takeAlternate(E, Sum.getRhs(), Parity));
  }
  SmallVector<int64_t> Picks;
  for (int64_t Pair = 0; Pair < Half; ++Pair)
    Picks.push_back((2 * Pair) + Parity);
  return E.createOrFold<vector::ShuffleOp>(Input, Input, Picks);
}

/// The vector multiplier takes the low halves of 64-bit lanes. So the even and
/// the odd lanes run apart, and then fill one half each.
Values expandInPairs(PhiloxOp Op, bool Unrolled) {
  Emitter E(Op);
  // The loop carries one key for both halves.
  Unrolled |= isa<VectorType>(Op.getSeed().getType());
  // After two rounds every word has lanes.
  constexpr int RoundsPerTrip = 2;
  int FirstRounds = Unrolled ? Rounds : RoundsPerTrip;
  auto Word = cast<VectorType>(Op.getWord0().getType());
  BlockBuilder Block(E, 64);
  Values Both, Key;
  for (int64_t Parity : {0, 1}) {
    Values Inputs = llvm::map_to_vector(Op->getOperands(), [&](Value Input) {
      return takeAlternate(E, Input, Parity);
    });
    Values State = Block.advance(Block.begin(Inputs), FirstRounds);
    for (Value &Part : State)
      Part = E.splat(Part, Word.getNumElements() / 2);
    Both.append(State.begin(), State.begin() + Words);
    Key.assign(State.begin() + Words, State.end());
  }
  Both.append(Key);

  auto Trip = [&](Value, ValueRange Carried) {
    Values Next;
    for (size_t First : {size_t{0}, Words}) {
      Values State = Carried.slice(First, Words);
      llvm::append_range(State, Carried.take_back(2));
      Next.resize(First);
      Next.append(Block.advance(State, RoundsPerTrip));
    }
    return Next;
  };
  if (!Unrolled)
    Both =
        E.forLoop(E.i64(FirstRounds), E.i64(Rounds), RoundsPerTrip, Both, Trip);

  SmallVector<int64_t> LowHalves;
  for (int64_t Lane = 0; Lane < Word.getNumElements(); Lane += 2)
    LowHalves.append({Lane, Word.getNumElements() + Lane});
  Values Results;
  for (size_t Place = 0; Place < Words; ++Place) {
    Value Left = vector::BitCastOp::create(E, Word, Both[Place]);
    Value Right = vector::BitCastOp::create(E, Word, Both[Words + Place]);
    Results.push_back(
        E.keepApart(vector::ShuffleOp::create(E, Left, Right, LowHalves)));
  }
  return Results;
}

struct ExpandPhilox : impl::ExpandPhiloxBase<ExpandPhilox> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<PhiloxOp> Blocks = collect<PhiloxOp>(getOperation());
    DenseMap<KernelOp, int> Counts;
    for (PhiloxOp Op : Blocks)
      ++Counts[Op->getParentOfType<KernelOp>()];
    for (PhiloxOp Op : Blocks) {
      bool HasLanes = isa<VectorType>(Op.getWord0().getType());
      bool Unrolled = Counts[Op->getParentOfType<KernelOp>()] <= MostUnrolled;
      replaceOp(Op, HasLanes && !GPU ? expandInPairs(Op, Unrolled)
                                     : expandInWords(Op));
    }
  }
};

} // namespace
} // namespace opkiln
