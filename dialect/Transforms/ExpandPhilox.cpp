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

/// A word is the low 32 bits of a `Bits`-wide integer; the rest is ignored.
void expand(PhiloxOp Op, unsigned Bits) {
  Emitter E(Op);
  auto Split = [&](Value Wide) -> std::array<Value, 2> {
    return {E.resize(Wide, Bits), E.resize(E.shr(Wide, 32), Bits)};
  };
  auto Multiply = [&](Value Word, int64_t Factor) {
    return Split(E.mul(E.bitAnd(E.resize(Word, 64), 0xFFFFFFFF), Factor));
  };

  Value Attempt = E.shl(E.resize(Op.getAttempt(), 64), AttemptShift);
  auto [Word0, Word1] = Split(E.bitOr(Op.getBlock(), Attempt));
  auto [Word2, Word3] = Split(Op.getOffset());
  std::array<Value, 2> Key = Split(Op.getSeed());
  for (int Round = 0; Round < Rounds; ++Round) {
    auto [Low0, High0] = Multiply(Word0, Multipliers[0]);
    auto [Low2, High2] = Multiply(Word2, Multipliers[1]);
    // The key meets the older word first, which shortens the critical path.
    Word0 =
        E.bitXor(High2, E.bitXor(Word1, E.add(Key[0], Round * KeySteps[0])));
    Word2 =
        E.bitXor(High0, E.bitXor(Word3, E.add(Key[1], Round * KeySteps[1])));
    Word1 = Low2;
    Word3 = Low0;
  }
  replaceOp(Op, {E.resize(Word0, 32), E.resize(Word1, 32), E.resize(Word2, 32),
                 E.resize(Word3, 32)});
}

struct ExpandPhilox : impl::ExpandPhiloxBase<ExpandPhilox> {
  using Base::Base;

  void runOnOperation() override {
    for (PhiloxOp Op : collect<PhiloxOp>(getOperation()))
      expand(Op, GPU ? 32 : 64);
  }
};

} // namespace
} // namespace opkiln
