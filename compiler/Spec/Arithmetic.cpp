#include "compiler/Spec/Arithmetic.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace opkiln::spec {
namespace {

/// An equal op in the same block. Only recent ones count, to keep this cheap.
Operation *findTwin(Operation *Op) {
  unsigned Left = 64;
  for (Operation *Earlier = Op->getPrevNode(); Earlier && Left-- > 0;
       Earlier = Earlier->getPrevNode())
    if (Earlier->getName() == Op->getName() &&
        OperationEquivalence::isEquivalentTo(
            Op, Earlier, OperationEquivalence::IgnoreLocations))
      return Earlier;
  return nullptr;
}

} // namespace

std::optional<int64_t> getConstant(Value Integer) {
  APInt Number;
  if (!matchPattern(Integer, m_ConstantInt(&Number)))
    return std::nullopt;
  return Number.getSExtValue();
}

bool isTrue(Value Flag) { return getConstant(Flag).value_or(0) != 0; }

bool isFalse(Value Flag) { return getConstant(Flag) == 0; }

Location Arithmetic::loc() {
  LocationAttr &Known = Locations[Place.getPointer()];
  if (!Known)
    Known = Diag.getLocation(getContext(), Place);
  return Known;
}

SMLoc Arithmetic::getPlace(Location Made) const {
  for (auto [Pointer, Known] : Locations)
    if (Known == LocationAttr(Made))
      return SMLoc::getFromPointer(Pointer);
  return Place;
}

Value Arithmetic::constant(TypedAttr Attribute) {
  Value &Known = Constants[Attribute];
  if (!Known) {
    OpBuilder Top = OpBuilder::atBlockBegin(ConstantBlock);
    if (LastConstant)
      Top.setInsertionPointAfter(LastConstant);
    Known = arith::ConstantOp::create(Top, loc(), Attribute);
    LastConstant = Known.getDefiningOp();
  }
  return Known;
}

Operation *Arithmetic::getLastOp() const {
  return getBlock()->empty() ? nullptr : &getBlock()->back();
}

Value Arithmetic::share(Value Folded, const Operation *Previous) {
  Operation *Fresh = Folded.getDefiningOp();
  Value Shared = Folded;
  if (auto Constant = dyn_cast_if_present<arith::ConstantOp>(Fresh))
    Shared = constant(Constant.getValue());
  else if (Operation *Twin = Fresh && Fresh == getLastOp() && Fresh != Previous
                                 ? findTwin(Fresh)
                                 : nullptr)
    Shared = Twin->getResult(0);
  if (Shared != Folded)
    Fresh->erase();
  return Shared;
}

Value Arithmetic::integer(Type Type, WideInt Number) {
  if (Type.isF32())
    return real(Type, static_cast<float>(Number));
  if (Type.isF64())
    return real(Type, static_cast<double>(Number));
  APInt Bits(64, static_cast<uint64_t>(Number));
  return constant(
      getIntegerAttr(Type, Bits.trunc(Type.getIntOrFloatBitWidth())));
}

Value Arithmetic::real(Type Type, double Number) {
  return constant(getFloatAttr(Type, Number));
}

Value Arithmetic::both(Value A, Value B) { return fold<arith::AndIOp>(A, B); }

Value Arithmetic::either(Value A, Value B) { return fold<arith::OrIOp>(A, B); }

Value Arithmetic::invert(Value A) {
  return fold<arith::XOrIOp>(A, integer(A.getType(), -1));
}

Value Arithmetic::select(Value Condition, Value Then, Value Else) {
  if (Then != Else && Then.getType().isInteger(1)) {
    if (isFalse(Else))
      return both(Condition, Then);
    if (isTrue(Then))
      return either(Condition, Else);
    if (isFalse(Then))
      return both(invert(Condition), Else);
    if (isTrue(Else))
      return either(invert(Condition), Then);
  }
  return fold<arith::SelectOp>(Condition, Then, Else);
}

Value Arithmetic::compare(BinaryOp Op, ScalarType Type, Value A, Value B) {
  using Float = arith::CmpFPredicate;
  using Int = arith::CmpIPredicate;
  constexpr std::array Floats = {Float::OEQ, Float::UNE, Float::OLT,
                                 Float::OLE, Float::OGT, Float::OGE};
  constexpr std::array Signed = {Int::eq,  Int::ne,  Int::slt,
                                 Int::sle, Int::sgt, Int::sge};
  constexpr std::array Unsigned = {Int::eq,  Int::ne,  Int::ult,
                                   Int::ule, Int::ugt, Int::uge};
  size_t Row = static_cast<size_t>(Op) - static_cast<size_t>(BinaryOp::Equal);
  if (isFloat(Type))
    return fold<arith::CmpFOp>(Floats[Row], A, B);
  return fold<arith::CmpIOp>((isSigned(Type) ? Signed : Unsigned)[Row], A, B);
}

Value Arithmetic::divideUnsigned(bool WantsQuotient, Value A, Value B) {
  Value Zero = integer(A.getType(), 0);
  Value IsZero = fold<arith::CmpIOp>(arith::CmpIPredicate::eq, B, Zero);
  Value Divisor = select(IsZero, integer(A.getType(), 1), B);
  if (!WantsQuotient)
    return fold<arith::RemUIOp>(A, Divisor);
  return select(IsZero, Zero, fold<arith::DivUIOp>(A, Divisor));
}

Value Arithmetic::divideSigned(bool WantsQuotient, Value A, Value B) {
  Type Type = A.getType();
  Value Zero = integer(Type, 0);
  Value One = integer(Type, 1);
  auto IsNegative = [&](Value X) {
    return fold<arith::CmpIOp>(arith::CmpIPredicate::slt, X, Zero);
  };
  // 0 and -1 can trap. For both, the remainder is 0 and the quotient is A * B.
  Value CanTrap = fold<arith::CmpIOp>(arith::CmpIPredicate::ule,
                                      fold<arith::AddIOp>(B, One), One);
  Value Divisor = select(CanTrap, One, B);
  Value Rest = fold<arith::RemSIOp>(A, Divisor);
  Value RoundedUp =
      getConstant(B) > 0
          ? IsNegative(Rest)
          : both(fold<arith::CmpIOp>(arith::CmpIPredicate::ne, Rest, Zero),
                 IsNegative(fold<arith::XOrIOp>(Rest, B)));
  if (!WantsQuotient)
    return select(RoundedUp, fold<arith::AddIOp>(Rest, B), Rest);
  Value Quotient = fold<arith::SubIOp>(fold<arith::DivSIOp>(A, Divisor),
                                       fold<arith::ExtUIOp>(Type, RoundedUp));
  return select(CanTrap, both(fold<arith::SubIOp>(Zero, A), B), Quotient);
}

Value Arithmetic::apply(BinaryOp Op, ScalarType Type, Value A, Value B) {
  bool IsFloat = isFloat(Type);
  switch (Op) {
  case BinaryOp::Add:
    return IsFloat ? fold<arith::AddFOp>(A, B) : fold<arith::AddIOp>(A, B);
  case BinaryOp::Subtract:
    return IsFloat ? fold<arith::SubFOp>(A, B) : fold<arith::SubIOp>(A, B);
  case BinaryOp::Multiply:
    return IsFloat ? fold<arith::MulFOp>(A, B) : fold<arith::MulIOp>(A, B);
  case BinaryOp::BitAnd:
    return both(A, B);
  case BinaryOp::BitOr:
    return either(A, B);
  case BinaryOp::BitXor:
    return fold<arith::XOrIOp>(A, B);
  case BinaryOp::Divide:
  case BinaryOp::Remainder:
    break;
  default:
    return compare(Op, Type, A, B);
  }
  if (IsFloat)
    return fold<arith::DivFOp>(A, B);
  bool WantsQuotient = Op == BinaryOp::Divide;
  if (int64_t Divisor = getConstant(B).value_or(0);
      Divisor > 0 && llvm::isPowerOf2_64(Divisor)) {
    if (!WantsQuotient)
      return both(A, integer(A.getType(), Divisor - 1));
    return shift(BinaryOp::ShiftRight, {Type, A},
                 {ScalarType::Int64, index(llvm::Log2_64(Divisor))});
  }
  return isSigned(Type) ? divideSigned(WantsQuotient, A, B)
                        : divideUnsigned(WantsQuotient, A, B);
}

Value Arithmetic::shift(BinaryOp Op, const Scalar &Bits, const Scalar &Amount) {
  Type Type = Bits.IR.getType();
  unsigned Last = getWidth(Bits.Type) - 1;
  Value InRange = fold<arith::CmpIOp>(arith::CmpIPredicate::ule, Amount.IR,
                                      integer(Amount.IR.getType(), Last));
  Value Safe = select(InRange, convert(Amount, Bits.Type), integer(Type, Last));
  if (Op == BinaryOp::ShiftRight && isSigned(Bits.Type))
    return fold<arith::ShRSIOp>(Bits.IR, Safe);
  Value Shifted = Op == BinaryOp::ShiftLeft
                      ? fold<arith::ShLIOp>(Bits.IR, Safe)
                      : fold<arith::ShRUIOp>(Bits.IR, Safe);
  return select(InRange, Shifted, integer(Type, 0));
}

Value Arithmetic::negate(ScalarType Type, Value A) {
  return isFloat(Type) ? fold<arith::NegFOp>(A)
                       : fold<arith::SubIOp>(integer(A.getType(), 0), A);
}

Value Arithmetic::multiply(ArrayRef<Scalar> Extents) {
  Value Product = index(1);
  for (const Scalar &Extent : Extents)
    Product = fold<arith::MulIOp>(Product, Extent.IR);
  return Product;
}

Value Arithmetic::flatten(ArrayRef<Scalar> Extents, ValueRange Indices) {
  Value Flat = index(0);
  for (auto [Extent, Index] : llvm::zip(Extents, Indices))
    Flat = fold<arith::AddIOp>(fold<arith::MulIOp>(Flat, Extent.IR), Index);
  return Flat;
}

Value Arithmetic::saturate(const Scalar &From, ScalarType To) {
  Type Real = From.IR.getType();
  Type Whole = getIRType(To);
  // Both ends are powers of two, so every float type holds them.
  WideInt End = WideInt{1} << (getWidth(To) - isSigned(To));
  WideInt Least = isSigned(To) ? -End : 0;
  auto Is = [&](BinaryOp Op, WideInt Bound) {
    return compare(Op, From.Type, From.IR, integer(Real, Bound));
  };
  Value AboveLeast = Is(BinaryOp::GreaterEqual, Least);
  Value Safe = select(both(AboveLeast, Is(BinaryOp::Less, End)), From.IR,
                      integer(Real, 0));
  Value Result = isSigned(To) ? fold<arith::FPToSIOp>(Whole, Safe)
                              : fold<arith::FPToUIOp>(Whole, Safe);
  if (isSigned(To))
    Result = select(Is(BinaryOp::Less, Least), integer(Whole, Least), Result);
  return select(Is(BinaryOp::GreaterEqual, End), integer(Whole, End - 1),
                Result);
}

Value Arithmetic::resizeFloat(Value A, Type To) {
  if (A.getType() == To)
    return A;
  // MLIR folds only the truncations that lose nothing.
  if (APFloat Number(0.0); matchPattern(A, m_ConstantFloat(&Number))) {
    bool LosesInfo = false;
    Number.convert(cast<FloatType>(To).getFloatSemantics(),
                   APFloat::rmNearestTiesToEven, &LosesInfo);
    return constant(getFloatAttr(To, Number));
  }
  if (A.getType().getIntOrFloatBitWidth() < To.getIntOrFloatBitWidth())
    return fold<arith::ExtFOp>(To, A);
  // Without a stated mode, MLIR would merge this rounding with an earlier one
  // from an integer.
  return fold<arith::TruncFOp>(
      To, A,
      arith::RoundingModeAttr::get(getContext(),
                                   arith::RoundingMode::to_nearest_even),
      arith::FastMathFlagsAttr());
}

Value Arithmetic::convert(const Scalar &From, ScalarType To) {
  Type Target = getIRType(To);
  if (From.IR.getType() == Target)
    return From.IR;
  if (To == ScalarType::Bool)
    return compare(BinaryOp::NotEqual, From.Type, From.IR,
                   integer(From.IR.getType(), 0));
  if (isFloat(From.Type))
    return isFloat(To) ? resizeFloat(From.IR, Target) : saturate(From, To);
  if (isFloat(To) && From.Type == ScalarType::Bool)
    return select(From.IR, integer(Target, 1), integer(Target, 0));
  if (isFloat(To))
    return isSigned(From.Type) ? fold<arith::SIToFPOp>(Target, From.IR)
                               : fold<arith::UIToFPOp>(Target, From.IR);
  if (getWidth(To) < getWidth(From.Type))
    return fold<arith::TruncIOp>(Target, From.IR);
  return isSigned(From.Type) ? fold<arith::ExtSIOp>(Target, From.IR)
                             : fold<arith::ExtUIOp>(Target, From.IR);
}

} // namespace opkiln::spec
