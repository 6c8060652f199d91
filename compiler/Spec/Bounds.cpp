#include "compiler/Spec/Bounds.h"

#include "compiler/Spec/Arithmetic.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace opkiln::spec {
namespace {

constexpr unsigned MaxDepth = 4;
constexpr unsigned MaxSteps = 3;
/// With the two limits above, it keeps every sum far inside 128 bits.
constexpr int64_t MaxFactor = 1 << 10;

bool isSmall(WideInt Factor) {
  return Factor >= -MaxFactor && Factor <= MaxFactor;
}

} // namespace

auto BoundsProver::Sum::plus(const Sum &Other, WideInt Factor) const -> Sum {
  Sum Total = *this;
  Total.Constant += Factor * Other.Constant;
  for (auto [Unknown, Own] : Other.Terms)
    Total.Terms[Unknown] += Factor * Own;
  Total.Terms.remove_if([](const auto &Term) { return Term.second == 0; });
  return Total;
}

auto BoundsProver::readExactly(Value Number) const -> Sum {
  Sum Read;
  size_t Place = llvm::find(Extents, Number) - Extents.begin();
  if (std::optional<int64_t> Known = getConstant(Number)) {
    Read.Constant = *Known;
  } else if (Place < Extents.size() && Dimensions[Place].IsSum &&
             !Dimensions[Place].measuresGroup(Dimensions)) {
    Read.Constant = Dimensions[Place].Constant;
    for (auto [Factor, Named, Axis] : Dimensions[Place].Terms)
      Read.Terms[Extents[Named]] = Factor;
  } else {
    Read.Terms[Number] = 1;
  }
  return Read;
}

auto BoundsProver::expand(Value Number, unsigned Depth) const -> Sum {
  Operation *Op = Depth < MaxDepth ? Number.getDefiningOp() : nullptr;
  auto Operand = [&](unsigned I) {
    return expand(Op->getOperand(I), Depth + 1);
  };
  if (isa_and_present<arith::AddIOp, arith::SubIOp>(Op))
    return Operand(0).plus(Operand(1), isa<arith::AddIOp>(Op) ? 1 : -1);
  if (isa_and_present<arith::MulIOp>(Op))
    for (unsigned I : {0, 1})
      if (std::optional<int64_t> Factor = getConstant(Op->getOperand(I));
          Factor && isSmall(*Factor))
        return Sum().plus(Operand(1 - I), *Factor);
  return readExactly(Number);
}

auto BoundsProver::getRoom(const Sum &Low, const Sum &High) -> Sum {
  Sum Room = High.plus(Low, -1);
  --Room.Constant;
  return Room;
}

bool BoundsProver::assume(Value Condition, bool Holds) {
  using enum arith::CmpIPredicate;
  auto Compare = Condition.getDefiningOp<arith::CmpIOp>();
  if (!Compare || !Compare.getLhs().getType().isInteger(64))
    return false;
  arith::CmpIPredicate Is = Compare.getPredicate();
  if (!Holds)
    Is = arith::invertPredicate(Is);
  if (!llvm::is_contained({slt, sle, sgt, sge}, Is))
    return false;
  Sum Low = readExactly(Compare.getLhs());
  Sum High = readExactly(Compare.getRhs());
  if (Is == sgt || Is == sge)
    std::swap(Low, High);
  Assumed.push_back(getRoom(Low, High));
  Assumed.back().Constant += Is == sle || Is == sge;
  return true;
}

// Each step cancels one term of the claim with a multiple of a known fact.
bool BoundsProver::isNotNegative(const Sum &Claim, unsigned Steps) const {
  auto IsNeverNegative = [&](const std::pair<Value, WideInt> &Term) {
    return Term.second > 0 && (IndexEnds.contains(Term.first) ||
                               llvm::is_contained(Extents, Term.first));
  };
  if (Claim.Constant >= 0 && llvm::all_of(Claim.Terms, IsNeverNegative))
    return true;
  if (Steps == MaxSteps)
    return false;
  std::vector<Sum> Facts = Assumed;
  for (Value Unknown : llvm::make_first_range(Claim.Terms))
    if (Value End = IndexEnds.lookup(Unknown))
      Facts.push_back(getRoom(readExactly(Unknown), readExactly(End)));
  for (const Sum &Fact : Facts)
    for (auto [Unknown, Factor] : Fact.Terms)
      if (WideInt Times = Claim.Terms.lookup(Unknown) / Factor;
          Times > 0 && isSmall(Times) &&
          isNotNegative(Claim.plus(Fact, -Times), Steps + 1))
        return true;
  return false;
}

// A sum that lies inside an extent has not wrapped in the end.
bool BoundsProver::isInside(Value Index, Value Extent) const {
  Sum Expanded = expand(Index, 0);
  return isNotNegative(Expanded, 0) &&
         isNotNegative(getRoom(Expanded, readExactly(Extent)), 0);
}

} // namespace opkiln::spec
