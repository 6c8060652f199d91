// Emits scalar code that has a defined result for every operand.
#ifndef OPKILN_COMPILER_SPEC_ARITHMETIC_H
#define OPKILN_COMPILER_SPEC_ARITHMETIC_H

#include "compiler/Spec/Item.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace opkiln::spec {

std::optional<int64_t> getConstant(Value Integer);
bool isTrue(Value Flag);
bool isFalse(Value Flag);

/// Operands must have suitable types. Constants fold, and equal constants are
/// one value at the top of the operator. An expression repeated nearby is one
/// value too, which lets equal extents be recognised.
class Arithmetic : public mlir::OpBuilder {
public:
  Arithmetic(mlir::MLIRContext *Context, const Diagnostics &Diag)
      : OpBuilder(Context), Diag(Diag) {}

  /// The source of the ops being built.
  SMLoc Place;
  mlir::Block *ConstantBlock = nullptr;

  mlir::Location loc();
  /// The place that `loc` made a location of, or else the current one.
  SMLoc getPlace(mlir::Location Made) const;
  mlir::Type getIRType(ScalarType Type) {
    return spec::getIRType(getContext(), Type);
  }

  template <typename Op, typename... Arguments>
  Value fold(Arguments &&...Operands) {
    const mlir::Operation *Previous = getLastOp();
    return share(createOrFold<Op>(loc(), std::forward<Arguments>(Operands)...),
                 Previous);
  }

  Value constant(mlir::TypedAttr Attribute);
  /// Of a float type too. Wraps to the width.
  Value integer(mlir::Type Type, WideInt Number);
  Value real(mlir::Type Type, double Number);
  Value index(int64_t Number) { return integer(getI64Type(), Number); }
  Value flag(bool IsSet) { return integer(getI1Type(), IsSet); }

  Value both(Value A, Value B);
  Value either(Value A, Value B);
  Value invert(Value A);
  Value select(Value Condition, Value Then, Value Else);

  Value apply(BinaryOp Op, ScalarType Type, Value A, Value B);
  Value shift(BinaryOp Op, const Scalar &Bits, const Scalar &Amount);
  Value negate(ScalarType Type, Value A);
  Value convert(const Scalar &From, ScalarType To);
  /// Between float types, the half types among them.
  Value resizeFloat(Value A, mlir::Type To);
  Value multiply(ArrayRef<Scalar> Extents);
  /// The row-major position of an element.
  Value flatten(ArrayRef<Scalar> Extents, mlir::ValueRange Indices);

private:
  mlir::Operation *getLastOp() const;
  /// Replaces an op built after `Previous` by an equal one, if there is one.
  Value share(Value Folded, const mlir::Operation *Previous);
  Value compare(BinaryOp Op, ScalarType Type, Value A, Value B);
  Value divideUnsigned(bool WantsQuotient, Value A, Value B);
  Value divideSigned(bool WantsQuotient, Value A, Value B);
  Value saturate(const Scalar &From, ScalarType To);

  const Diagnostics &Diag;
  llvm::DenseMap<mlir::Attribute, Value> Constants;
  mlir::Operation *LastConstant = nullptr;
  llvm::DenseMap<const char *, mlir::LocationAttr> Locations;
};

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_ARITHMETIC_H
