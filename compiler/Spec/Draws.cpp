// Numbers draw sites, and counts their attempts.
#include "compiler/Spec/Builder.h"

#include "compiler/Spec/Limits.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace opkiln::spec {

// On a path that has not passed the site, the count is the loop's own.
Value Builder::getAttempts(const Flow &From, unsigned Site) const {
  auto Found = From.Attempts.find(Site);
  return Found != From.Attempts.end() ? Found->second
                                      : Loops.back()->Attempts[Site];
}

Value Builder::takeAttempt(unsigned Site) {
  Type Count = Ops.getI32Type();
  Value Attempt = Ops.integer(Count, 0);
  if (Loops.empty())
    return Attempt;
  for (OpenLoop *Loop : Loops)
    Attempt = Loop->Attempts[Site] = Loop->carry(Attempt);
  if (Loops.size() > 1 || !Loops.front()->IsBounded) {
    addCheck(Ops.apply(BinaryOp::Less, ScalarType::UInt32, Attempt,
                       Ops.integer(Count, MaxTrips)),
             "attempts_bounded",
             "an element ran one draw more than " + Twine(MaxTrips) + " times");
  }
  State.Attempts[Site] =
      Ops.fold<arith::AddIOp>(Attempt, Ops.integer(Count, 1));
  return Attempt;
}

Item Builder::buildDraw(StringRef /*Name*/, const Items &Arguments) {
  if (Here.Is == Level::Sealed)
    return fail("a constant or the function of a draw cannot draw");
  if (Here.Is != Level::Map && !Keyed)
    return fail("only a map can draw; a kernel needs 'draw_at'");
  if (Here.Is == Level::Map && Here.Targets.empty())
    return fail("a constraint cannot draw");

  Arm Transform{.State = State};
  SmallVector<Scalar, 3> Values;
  extend(Transform, [&] {
    llvm::SaveAndRestore Sealed(Here.Is, Level::Sealed);
    Items Words;
    for (unsigned I = 0; I < 4; ++I)
      Words.push_back(
          Scalar{ScalarType::UInt32,
                 Transform.Code->addArgument(Ops.getI32Type(), Ops.loc())});
    Values = unify(call(Arguments[0], Words), "the values of a draw");
    YieldOp::create(Ops, Ops.loc(),
                    llvm::map_to_vector(Values, std::mem_fn(&Scalar::IR)));
  });
  if (!llvm::isPowerOf2_64(Values.size()))
    return fail("the function of a draw must return 1, 2, 4, ... values, but "
                "returns " +
                Twine(Values.size()));

  unsigned Site = takeSite();
  Value Attempt = takeAttempt(Site);
  Value Element = Keyed ? Keyed->Element : Here.Element;
  if (!Keyed && isOverFirstOutput())
    Element = PositionOp::create(Ops, Ops.loc(), Element);
  else
    Result.Shardable = false;
  Value Seed, Offset;
  if (Keyed && Keyed->Seed) {
    Seed = Keyed->Seed;
    Offset = Keyed->Offset;
  } else {
    auto Rng = RngStateOp::create(Ops, Ops.loc());
    Seed = Rng.getSeed();
    Offset = Rng.getOffset();
  }
  Offset = Ops.fold<arith::AddIOp>(Offset, Ops.index(Site));
  auto Draw = DrawOp::create(Ops, Ops.loc(), Values[0].IR.getType(), Seed,
                             Offset, Element, Attempt);
  Draw.getRegion().push_back(Transform.Code.release());
  return Scalar{Values[0].Type, Draw};
}

} // namespace opkiln::spec
