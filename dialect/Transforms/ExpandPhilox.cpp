#include "dialect/Transforms/Emitter.h"
#include "dialect/Transforms/Passes.h"

using namespace mlir;

namespace opkiln {

#define GEN_PASS_DEF_EXPANDPHILOX
#include "dialect/Transforms/Passes.h.inc"

namespace {

// Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
constexpr int Rounds = 10;
constexpr std::array<int64_t, 2> Multipliers = {0xD2511F53, 0xCD9E8D57};
constexpr std::array<int64_t, 2> KeySteps = {0x9E3779B9, 0xBB67AE85};
constexpr int64_t AttemptShift = 44;
constexpr int64_t WordMask = 0xFFFFFFFF;

/// Computes blocks. A word is the low 32 bits of an integer of `Bits` bits, and
/// stays a scalar until it meets one that has lanes.
class BlockBuilder {
public:
  BlockBuilder(Emitter &E, unsigned Bits) : E(E), Bits(Bits) {}

  Values build(Value Seed, Value Offset, Value Block, Value Attempt) {
    Value Counter = mix(Block, E.shl(E.resize(Attempt, 64), AttemptShift));
    auto [Word0, Word1] = split(Counter);
    auto [Word2, Word3] = split(Offset);
    std::array<Value, 2> Key = split(Seed);
    for (int Round = 0; Round < Rounds; ++Round) {
      auto [Low0, High0] = multiply(Word0, Multipliers[0]);
      auto [Low2, High2] = multiply(Word2, Multipliers[1]);
      // The key meets the older word first, which shortens the critical path.
      Word0 = mix(High2, mix(Word1, E.add(Key[0], Round * KeySteps[0])));
      Word2 = mix(High0, mix(Word3, E.add(Key[1], Round * KeySteps[1])));
      Word1 = Low2;
      Word3 = Low0;
    }
    return {Word0, Word1, Word2, Word3};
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
  return BlockBuilder(E, 32).build(Op.getSeed(), Op.getOffset(), Op.getBlock(),
                                   Op.getAttempt());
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
Values expandInPairs(PhiloxOp Op) {
  Emitter E(Op);
  std::array<Values, 2> Halves;
  for (int64_t Parity : {0, 1}) {
    Values Inputs = llvm::map_to_vector(Op->getOperands(), [&](Value Input) {
      return takeAlternate(E, Input, Parity);
    });
    Halves[Parity] =
        BlockBuilder(E, 64).build(Inputs[0], Inputs[1], Inputs[2], Inputs[3]);
  }

  auto Word = cast<VectorType>(Op.getWord0().getType());
  SmallVector<int64_t> LowHalves;
  for (int64_t Lane = 0; Lane < Word.getNumElements(); Lane += 2)
    LowHalves.append({Lane, Word.getNumElements() + Lane});
  Values Words;
  for (auto [Even, Odd] : llvm::zip_equal(Halves[0], Halves[1])) {
    Value Left = vector::BitCastOp::create(E, Word, Even);
    Value Right = vector::BitCastOp::create(E, Word, Odd);
    Words.push_back(
        E.keepApart(vector::ShuffleOp::create(E, Left, Right, LowHalves)));
  }
  return Words;
}

struct ExpandPhilox : impl::ExpandPhiloxBase<ExpandPhilox> {
  using Base::Base;

  void runOnOperation() override {
    for (PhiloxOp Op : collect<PhiloxOp>(getOperation())) {
      bool HasLanes = isa<VectorType>(Op.getWord0().getType());
      replaceOp(Op, HasLanes && !GPU ? expandInPairs(Op) : expandInWords(Op));
    }
  }
};

} // namespace
} // namespace opkiln
