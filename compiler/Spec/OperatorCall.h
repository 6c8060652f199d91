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

  /// By name, each with its place.
  using Arguments = llvm::StringMap<std::pair<Item, SMLoc>>;

  /// Also gives the defaults that are known before the shapes are.
  Arguments evaluateArguments(const Expr &Call);
  /// The callee, or its tensor form if the arguments need that.
  const Spec &pickForm(const Arguments &Given) const;
  /// Writes `Outputs`, or new temps if there are none, and gives them.
  Items build(const Arguments &Given, ArrayRef<Tensor *> Outputs);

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
  void bindType(int32_t Variable, const TypeValue &Type, StringRef Source);
  void bindTypes();
  bool serves(const TypeValue &Own, const TypeValue &Given) const;
  void pickVariant();
  void declareResults();

  // CallArguments.cpp
  void bindOutputs(ArrayRef<Tensor *> Outputs);
  void bindArguments(const Arguments &Given);
  void bindInput(size_t Number, const Item &Given);
  /// Stands in for an input that has no memory.
  Tensor &addStandIn(size_t Number, ScalarType Type);
  void checkAccumulation();
  Item takeParam(const Param &Declared, const Item &Given);
  Item takeDefault(const Param &Declared);
  Value encodeParam(const Param &Declared, const Item &Given);
  Value encodeChoice(const Param &Declared, const Item &Given);

  // MatchShapes.cpp
  class Lengths;
  std::vector<GivenShape> listGivenShapes() const;
  /// The callee's dimensions that an axis parameter counts past.
  ArrayRef<int32_t> getPassed(const Param &Axis, int64_t Position) const;
  void bindDimensions();
  void bindRun(int32_t Dimension, ArrayRef<Scalar> Extents, StringRef Source);
  /// The inputs that broadcast, those with most dimensions first.
  SmallVector<size_t> listBroadcasts() const;
  void bindBroadcasts(const Lengths &Solved);
  void bindSizes(const Lengths &Solved);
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
  void copy(DataOp Op);
  void copy(AtomicOp Op);
  void copy(DTypeOp Op);
  void copy(RngStateOp Op);
  void copy(PositionOp Op);
  void copy(CheckOp Op);
  Run getRun(Value Extent) const;
  SmallVector<Value> getExtents(Value Array) const;
  SmallVector<Value> getIndices(Value Array, mlir::ValueRange Indices);
  SmallVector<Value> split(Value Flat, ArrayRef<Scalar> Extents);
  /// The caller's dimensions for those of one of the callee's tensors.
  Run getWhole(size_t Number) const;
  /// Makes indices into `getWhole` those of the tensor that broadcasts to it.
  std::vector<Value> shrink(size_t Number, ArrayRef<Value> Indices);
  Value toCallee(Value Element, size_t Number);
  Value toCaller(Value Element, size_t Number);

  Builder &Caller;
  Arithmetic &Ops;
  Diagnostics &Diag;
  const Spec &Callee;

  /// What the caller gives for each of the callee's declarations.
  std::vector<Tensor *> Tensors;
  std::vector<std::optional<Item>> Params;
  std::vector<std::optional<TypeValue>> Types;
  std::vector<std::optional<Run>> Runs;
  /// The values of inputs that are given as scalars.
  std::map<size_t, Scalar> Scalars;
  uint64_t Absent = 0;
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
