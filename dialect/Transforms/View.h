// The address, layout and dtype of a tensor, as code that finds them.
#ifndef OPKILN_DIALECT_TRANSFORMS_VIEW_H
#define OPKILN_DIALECT_TRANSFORMS_VIEW_H

#include "dialect/Transforms/Frame.h"

namespace opkiln {

/// How memory holds the elements of a tensor on one side of a dtype branch.
class Storage {
public:
  /// With OPKILN_DTYPE_UNKNOWN, memory holds the element type itself.
  Storage(mlir::Type Element, opkiln_dtype DType);

  /// An integer type for halves, which then need no support from the target.
  mlir::Type getType() const { return InMemory; }
  unsigned getBytes() const { return InMemory.getIntOrFloatBitWidth() / 8; }

  /// Both take scalars or vectors.
  mlir::Value decode(Emitter &E, mlir::Value Stored) const;
  mlir::Value encode(Emitter &E, mlir::Value Computed) const;

private:
  mlir::Type Element, Logical, InMemory;
  bool IsBool, IsUnsigned;
};

class View {
public:
  /// `Tensor` is an operator's argument or a slice. For a scratch array,
  /// `Scratch` is its address.
  View(Emitter &E, mlir::Value Tensor, mlir::Value Scratch, bool GPU)
      : E(E), Tensor(mlir::cast<mlir::TypedValue<TensorType>>(Tensor)),
        Scratch(Scratch), GPU(GPU) {}

  /// Inputs and outputs can have any layout; all else is contiguous.
  bool isArgument() const { return mlir::isa<mlir::BlockArgument>(Tensor); }

  mlir::Value base();
  mlir::Value dtype() { return field(OPKILN_VIEW_DTYPE); }

  /// As `opkiln.is_dense`.
  mlir::Value isDense(std::optional<unsigned> Along,
                      std::optional<unsigned> Multiple = std::nullopt);

  /// The offset in elements, given `isDense(Along)`. Indices may be vectors.
  mlir::Value denseOffset(mlir::ValueRange Indices,
                          std::optional<unsigned> Along);

  /// The offset in elements of scalar indices, in any layout.
  mlir::Value offset(mlir::ValueRange Indices);

  /// As `opkiln.is_contiguous`.
  mlir::Value isContiguous(mlir::ValueRange Extents);

  /// Neighbours along a dimension. If `IsEven`, they lie `Step` apart from
  /// `First` on.
  struct Run {
    mlir::Value First, Step, IsEven;
  };
  Run findRun(mlir::ValueRange Indices, unsigned Along, int64_t Length);

  /// One element, converted.
  mlir::Value load(mlir::Value Offset);
  void store(mlir::Value Element, mlir::Value Offset);

  bool isOnGPU() const { return GPU; }

  /// The CPU takes data at any address; the runtime refuses that for a GPU.
  unsigned getAlignment(const Storage &Stored) const {
    return GPU ? Stored.getBytes() : 1;
  }

  mlir::Value address(const Storage &Stored, mlir::Value Offset) {
    return addressOf(E, base(), Stored.getType(), Offset);
  }

  /// Branches on the dtype, and emits `Access` for each.
  Values forEachStorage(llvm::function_ref<Values(const Storage &)> Access);

private:
  mlir::Value field(int64_t Number);
  mlir::Value stride(unsigned Dimension);
  mlir::Value nest(unsigned Dimension);
  Values branchOnDType(llvm::ArrayRef<opkiln_dtype> DTypes,
                       llvm::function_ref<Values(const Storage &)> Access);

  Emitter &E;
  mlir::TypedValue<TensorType> Tensor;
  mlir::Value Scratch;
  bool GPU;
};

/// The offset of an index in a dimension with the given stride and nest.
mlir::Value emitDimensionOffset(Emitter &E, mlir::Value Index,
                                mlir::Value Stride, mlir::Value Nest);

} // namespace opkiln

#endif // OPKILN_DIALECT_TRANSFORMS_VIEW_H
