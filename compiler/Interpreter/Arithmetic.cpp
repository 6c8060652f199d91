#include "compiler/Interpreter/Arithmetic.h"

#include "dialect/IR/Ops.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/APSInt.h"

#include <bit>
#include <cmath>

using namespace mlir;
namespace APIntOps = llvm::APIntOps;

namespace opkiln::interpreter {
namespace {

APInt toInteger(Bits Value, Type T) {
  return {T.getIntOrFloatBitWidth(), Value};
}

APFloat toFloat(Bits Value, Type T) {
  return {cast<FloatType>(T).getFloatSemantics(), toInteger(Value, T)};
}

Bits toBits(const APFloat &Value) {
  return Value.bitcastToAPInt().getZExtValue();
}

/// Gives `Function` the first two operands, of which a unary op ignores one.
template <typename Fn> Formula onIntegers(Type T, Fn Function) {
  return [Function, Width = T.getIntOrFloatBitWidth()](const Bits *Operands) {
    return Function(APInt(Width, Operands[0]), APInt(Width, Operands[1]))
        .getZExtValue();
  };
}

template <typename Fn> Formula onDivision(Type T, bool IsSigned, Fn Function) {
  return onIntegers(T, [=](const APInt &A, const APInt &B) {
    if (B.isZero() || (IsSigned && A.isMinSignedValue() && B.isAllOnes()))
      llvm::reportFatalInternalError("a division is not guarded");
    return Function(A, B);
  });
}

template <typename Float, typename Word, typename Fn>
Formula onNative(Fn Function) {
  return [Function](const Bits *Operands) -> Bits {
    auto Read = [&](int I) {
      return std::bit_cast<Float>(static_cast<Word>(Operands[I]));
    };
    return std::bit_cast<Word>(Function(Read(0), Read(1), Read(2)));
  };
}

/// The host's arithmetic is IEEE 754, and many times faster than APFloat.
template <typename Fn> Formula onFloats(Type T, Fn Function) {
  return T.isF32() ? onNative<float, uint32_t>(Function)
                   : onNative<double, uint64_t>(Function);
}

Formula getIntegerFormula(OpResult Result, Type T) {
  auto Plain = [&](auto Function) { return onIntegers(T, Function); };
  auto Signed = [&](auto Function) { return onDivision(T, true, Function); };
  auto Unsigned = [&](auto Function) { return onDivision(T, false, Function); };
  using Int = const APInt &;
  Operation *Op = Result.getOwner();

  if (isa<arith::AddIOp>(Op))
    return Plain([](Int A, Int B) { return A + B; });
  if (isa<arith::SubIOp>(Op))
    return Plain([](Int A, Int B) { return A - B; });
  if (isa<arith::MulUIExtendedOp>(Op) && Result.getResultNumber() == 1)
    return Plain(APIntOps::mulhu);
  if (isa<arith::MulIOp, arith::MulUIExtendedOp>(Op))
    return Plain([](Int A, Int B) { return A * B; });
  if (isa<arith::DivSIOp>(Op))
    return Signed([](Int A, Int B) { return A.sdiv(B); });
  if (isa<arith::FloorDivSIOp>(Op))
    return Signed([](Int A, Int B) {
      return APIntOps::RoundingSDiv(A, B, APInt::Rounding::DOWN);
    });
  if (isa<arith::RemSIOp>(Op))
    return Signed([](Int A, Int B) { return A.srem(B); });
  if (isa<arith::DivUIOp>(Op))
    return Unsigned([](Int A, Int B) { return A.udiv(B); });
  if (isa<arith::RemUIOp>(Op))
    return Unsigned([](Int A, Int B) { return A.urem(B); });
  if (isa<arith::AndIOp>(Op))
    return Plain([](Int A, Int B) { return A & B; });
  if (isa<arith::OrIOp>(Op))
    return Plain([](Int A, Int B) { return A | B; });
  if (isa<arith::XOrIOp>(Op))
    return Plain([](Int A, Int B) { return A ^ B; });
  if (isa<arith::ShLIOp>(Op))
    return Plain([](Int A, Int B) { return A.shl(B); });
  if (isa<arith::ShRSIOp>(Op))
    return Plain([](Int A, Int B) { return A.ashr(B); });
  if (isa<arith::ShRUIOp>(Op))
    return Plain([](Int A, Int B) { return A.lshr(B); });
  if (isa<arith::MinSIOp>(Op))
    return Plain([](Int A, Int B) { return APIntOps::smin(A, B); });
  if (isa<arith::MaxSIOp>(Op))
    return Plain([](Int A, Int B) { return APIntOps::smax(A, B); });
  if (isa<arith::MinUIOp>(Op))
    return Plain([](Int A, Int B) { return APIntOps::umin(A, B); });
  if (isa<arith::MaxUIOp>(Op))
    return Plain([](Int A, Int B) { return APIntOps::umax(A, B); });
  if (isa<math::CountLeadingZerosOp>(Op))
    return Plain(
        [](Int A, Int) { return APInt(A.getBitWidth(), A.countl_zero()); });
  if (auto Compare = dyn_cast<arith::CmpIOp>(Op))
    return Plain([Predicate = Compare.getPredicate()](Int A, Int B) {
      return APInt(1, arith::applyCmpPredicate(Predicate, A, B));
    });
  return nullptr;
}

Formula getFloatFormula(Operation *Op, Type T) {
  if (isa<arith::AddFOp>(Op))
    return onFloats(T, [](auto A, auto B, auto) { return A + B; });
  if (isa<arith::SubFOp>(Op))
    return onFloats(T, [](auto A, auto B, auto) { return A - B; });
  if (isa<arith::MulFOp>(Op))
    return onFloats(T, [](auto A, auto B, auto) { return A * B; });
  if (isa<arith::DivFOp>(Op))
    return onFloats(T, [](auto A, auto B, auto) { return A / B; });
  if (isa<arith::NegFOp>(Op))
    return onFloats(T, [](auto A, auto, auto) { return -A; });
  if (isa<math::FmaOp>(Op))
    return onFloats(T,
                    [](auto A, auto B, auto C) { return std::fma(A, B, C); });
  if (isa<math::SqrtOp>(Op))
    return onFloats(T, [](auto A, auto, auto) { return std::sqrt(A); });
  if (isa<math::FloorOp>(Op))
    return onFloats(T, [](auto A, auto, auto) { return std::floor(A); });
  if (isa<math::AbsFOp>(Op))
    return onFloats(T, [](auto A, auto, auto) { return std::fabs(A); });
  if (auto Compare = dyn_cast<arith::CmpFOp>(Op))
    return [T, Predicate = Compare.getPredicate()](const Bits *Operands) {
      return Bits{arith::applyCmpPredicate(Predicate, toFloat(Operands[0], T),
                                           toFloat(Operands[1], T))};
    };
  return nullptr;
}

Formula getConstant(Attribute Constant) {
  auto Float = dyn_cast<FloatAttr>(Constant);
  Bits Value = Float ? toBits(Float.getValue())
                     : cast<IntegerAttr>(Constant).getValue().getZExtValue();
  return [Value](const Bits *) { return Value; };
}

Formula findFormula(OpResult Result) {
  Operation *Op = Result.getOwner();
  if (auto Constant = dyn_cast<arith::ConstantOp>(Op))
    return getConstant(Constant.getValue());
  if (isa<arith::SelectOp>(Op))
    return [](const Bits *Operands) { return Operands[Operands[0] ? 1 : 2]; };
  if (isa<arith::BitcastOp, RarelyOp>(Op))
    return [](const Bits *Operands) { return Operands[0]; };
  if (Op->getNumOperands() == 0)
    return nullptr;

  Type From = Op->getOperand(0).getType();
  bool IsSigned = isa<arith::ExtSIOp, arith::SIToFPOp, arith::FPToSIOp>(Op);
  if (IsSigned || isa<arith::ExtUIOp, arith::UIToFPOp, arith::FPToUIOp,
                      arith::TruncIOp, arith::ExtFOp, arith::TruncFOp>(Op))
    return [=, To = Result.getType()](const Bits *Operands) {
      return convert(Operands[0], From, To, IsSigned);
    };
  if (From.isF32() || From.isF64())
    return getFloatFormula(Op, From);
  return From.isInteger() ? getIntegerFormula(Result, From) : nullptr;
}

} // namespace

Formula getFormula(OpResult Result) {
  if (Formula Found = findFormula(Result))
    return Found;
  llvm::reportFatalInternalError("the interpreter cannot run " +
                                 Result.getOwner()->getName().getStringRef());
}

Bits convert(Bits Value, Type From, Type To, bool IsSigned) {
  if (From == To)
    return Value;
  bool Ignored = false;
  if (auto Float = dyn_cast<FloatType>(To)) {
    APFloat Result(Float.getFloatSemantics());
    if (From.isInteger()) {
      Result.convertFromAPInt(toInteger(Value, From), IsSigned,
                              APFloat::rmNearestTiesToEven);
    } else {
      Result = toFloat(Value, From);
      Result.convert(Float.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                     &Ignored);
    }
    return toBits(Result);
  }

  unsigned Width = To.getIntOrFloatBitWidth();
  if (From.isInteger())
    return APSInt(toInteger(Value, From), !IsSigned)
        .extOrTrunc(Width)
        .getZExtValue();
  APSInt Result(Width, !IsSigned);
  toFloat(Value, From)
      .convertToInteger(Result, APFloat::rmTowardZero, &Ignored);
  return Result.getZExtValue();
}

} // namespace opkiln::interpreter
