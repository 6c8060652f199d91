// The address, layout and dtype of a tensor, as code that finds them.
#ifndef OPKILN_DIALECT_TRANSFORMS_VIEW_H
#define OPKILN_DIALECT_TRANSFORMS_VIEW_H

#include "dialect/Transforms/Frame.h"

namespace opkiln {

/// On a scalar access: `opkiln.is_dense` holds for its tensor.
constexpr llvm::StringLiteral KnownDenseAttr = "known_dense";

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
  View(Emitter &E, mlir::Value Tensor, mlir::Value Scratch, bool GPU);

  /// Inputs and outputs can have any layout; all else is contiguous.
  bool isArgument() const { return FirstSlot != nullptr; }

  /// Drops the branches on the dtype and the layout, if the access knows them.
  void assumeFactsOf(mlir::Operation *Access);

  mlir::Value base();
  mlir::Value data() { return field(OPKILN_VIEW_DATA); }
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
    /// The neighbours that are left in the first row, and those of a whole one.
    mlir::Value Room, RowSize;
    /// If `Jumps`, each row starts this far from the last element before it.
    mlir::Value Jump, Jumps;
  };
  Run findRun(mlir::ValueRange Indices, unsigned Along, int64_t Length);

  /// The element at scalar indices, converted.
  mlir::Value loadAt(mlir::ValueRange Indices);
  void storeAt(mlir::Value Element, mlir::ValueRange Indices);

  /// The same by offset, with code for every dtype.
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

  /// The dtypes that an access has code for in its kernel.
  enum class Inline : uint8_t {
    All,
    /// All of a few, or else the wide ones.
    Usual,
    /// Those of 32 bits or more, or the only one.
    Wide,
  };
  using StorageAccess = llvm::function_ref<Values(const Storage &)>;

  /// Emits `Access` for the `Chosen` dtypes. For the others, and wherever
  /// `Applies` is false, it emits `Otherwise`.
  Values forInlineStorage(Inline Chosen, mlir::Value Applies,
                          StorageAccess Access, Emitter::Body Otherwise);

  /// Calls a function that serves every argument of this one's type. `Body`
  /// gets the view and the operands as that function sees them.
  Values outOfLine(const llvm::Twine &Name, mlir::ValueRange Operands,
                   llvm::function_ref<Values(View &, mlir::ValueRange)> Body);

  mlir::Value stride(unsigned Dimension);

private:
  mlir::Value field(int64_t Number);
  mlir::Value nest(unsigned Dimension);
  mlir::Value hasStrides() {
    return KnownDense ? E.boolean(true) : isDense(std::nullopt);
  }
  llvm::SmallVector<opkiln_dtype> getDTypes() const;
  Values branchOnDType(mlir::Value DType, llvm::ArrayRef<opkiln_dtype> Cases,
                       StorageAccess Access, Emitter::Body Otherwise);
  mlir::Value load(const Storage &Stored, mlir::Value Offset);
  void store(const Storage &Stored, mlir::Value Element, mlir::Value Offset);

  Emitter &E;
  TensorType Shape;
  /// One of these three says where the tensor is.
  mlir::Value FirstSlot;
  SliceOp Slice;
  mlir::Value Scratch;
  bool GPU;
  bool KnownDense = false;
};

/// The offset of an index in a dimension with the given stride and nest.
mlir::Value emitDimensionOffset(Emitter &E, mlir::Value Index,
                                mlir::Value Stride, mlir::Value Nest);

} // namespace opkiln

#endif // OPKILN_DIALECT_TRANSFORMS_VIEW_H
