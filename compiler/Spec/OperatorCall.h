// A call of one operator in the body of another.
//
// The callee is compiled alone, and the call copies the IR of one variant.
// Evaluating its source on the caller's arguments would drop the branches that
// constants decide, and with them draw sites, so the bits would change.
#ifndef OPKILN_COMPILER_SPEC_OPERATORCALL_H
#define OPKILN_COMPILER_SPEC_OPERATORCALL_H

#include "compiler/Spec/Builder.h"
#include "mlir/IR/IRMapping.h"

namespace opkiln::spec {

class Builder::OperatorCall {
public:
  OperatorCall(Builder &Caller, const Spec &Callee)
      : Caller(Caller), Ops(Caller.Ops), Diag(Caller.Diag), Callee(Callee),
        Tensors(Callee.Tensors.size()), Params(Callee.Params.size()),
        Types(Callee.TypeVariables.size()), Runs(Callee.Dimensions.size()) {}

  /// Writes `Outputs`, or new temps if there are none, and gives them.
  Items build(const Expr &Call, ArrayRef<Tensor *> Outputs);

private:
  /// The caller's dimensions that stand for one of the callee's.
  using Run = SmallVector<Scalar, 0>;
  /// Some of the caller's dimensions, and the callee's rule for them.
  struct GivenShape {
    std::string Name;
    ArrayRef<int32_t> Rule;
    ArrayRef<Scalar> Extents;
  };

  // OperatorCall.cpp
  void fail(const Twine &Problem);
  void bindOutputs(ArrayRef<Tensor *> Outputs);
  void bindArguments(const Expr &Call);
  void bindInput(size_t Number, const Expr &Argument);
  Item takeParam(const Param &Declared, const Item &Given);
  Item takeDefault(const Param &Declared);
  Value encodeParam(const Param &Declared, const Item &Given);
  Value encodeChoice(const Param &Declared, const Item &Given);
  void bindType(int32_t Variable, const TypeValue &Type, StringRef Source);
  void bindTypes();
  bool serves(const TypeValue &Own, const TypeValue &Given) const;
  void pickVariant();
  void declareResults();

  // MatchShapes.cpp
  class Lengths;
  std::vector<GivenShape> listGivenShapes() const;
  /// The callee's dimensions that an axis parameter counts past.
  ArrayRef<int32_t> getPassed(const Param &Axis, int64_t Position) const;
  void bindDimensions();
  void bindRun(int32_t Dimension, ArrayRef<Scalar> Extents, StringRef Source);
  void bindSizes();
  /// True if it has learnt a size.
  bool solveSum(int32_t Number);
  void checkSums();
  void checkAxes();
  std::string describeRule(ArrayRef<int32_t> Rule) const;
  std::string describeRun(ArrayRef<Scalar> Extents) const;

  // CopyBody.cpp
  void copyBody();
  void copyBlock(mlir::Block &Source);
  void copy(mlir::Operation *Op);
  void copy(mlir::arith::ConstantOp Op);
  void copy(TemporaryOp Op);
  void copy(MapOp Op);
  void copy(LoadOp Op);
  void copy(StoreOp Op);
  void copy(DTypeOp Op);
  void copy(RngStateOp Op);
  void copy(PositionOp Op);
  void copy(CheckOp Op);
  Run getRun(Value Extent) const;
  SmallVector<Value> getExtents(Value Array) const;
  SmallVector<Value> getIndices(Value Array, mlir::ValueRange Indices);
  Value flatten(ArrayRef<Scalar> Extents, mlir::ValueRange Indices);
  Value toCallee(Value Element, size_t Number);
  Value toCaller(Value Element, size_t Number);
  Scalar wrap(const Scalar &Integer, const TypeValue &Type);

  Builder &Caller;
  Arithmetic &Ops;
  Diagnostics &Diag;
  const Spec &Callee;

  /// What the caller gives for each of the callee's declarations.
  std::vector<Tensor *> Tensors;
  std::vector<std::optional<Item>> Params;
  std::vector<std::optional<TypeValue>> Types;
  std::vector<std::optional<Run>> Runs;
  size_t VariantNumber = 0;

  mlir::IRMapping Copies;
  /// By the callee's arguments: the numbers of its dimensions and tensors.
  llvm::DenseMap<Value, size_t> DimensionNumbers;
  llvm::DenseMap<Value, size_t> TensorNumbers;
  /// For an index of a map of the callee: its extent, and the caller's indices.
  llvm::DenseMap<Value, std::pair<Value, mlir::ValueRange>> Splices;
  bool IsOverFirstOutput = false;
};

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_OPERATORCALL_H
