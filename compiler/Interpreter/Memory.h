// The tensors that the interpreter reads and writes.
#ifndef OPKILN_COMPILER_INTERPRETER_MEMORY_H
#define OPKILN_COMPILER_INTERPRETER_MEMORY_H

#include "compiler/Interpreter/Arithmetic.h"
#include "dialect/IR/Ops.h"

#include <vector>

namespace opkiln::interpreter {

/// The axes that one flat index covers, innermost first.
class Nest {
public:
  /// Reads a stride slot and the nest slot after it, as plan.h lays them out.
  Nest(const uint64_t *Frame, size_t StrideSlot, int64_t Extent);
  Nest(int64_t Extent, int64_t Stride)
      : Extent(Extent), Axes{{Extent, Stride}} {}

  /// In elements. An index outside the extent is a fatal error.
  int64_t getOffset(int64_t Index) const;

private:
  struct Axis {
    int64_t Size;
    int64_t Stride;
  };
  int64_t Extent;
  llvm::SmallVector<Axis> Axes;
};

class Tensor {
public:
  /// A caller's tensor, whose view starts at slot `View`.
  Tensor(TensorType Type, const uint64_t *Frame, size_t View,
         llvm::ArrayRef<int64_t> Extents);
  /// A temporary or a scratch array.
  Tensor(TensorType Type, llvm::ArrayRef<int64_t> Extents);

  /// Only a caller's tensor has one.
  opkiln_dtype getDType() const { return DType; }
  Bits getData() const { return std::bit_cast<Bits>(Borrowed); }
  Bits load(llvm::ArrayRef<int64_t> Indices);
  void store(Bits Value, llvm::ArrayRef<int64_t> Indices);

private:
  char *locate(llvm::ArrayRef<int64_t> Indices);
  size_t getElementBytes() const;
  bool isSigned() const;

  mlir::Type Element;
  mlir::Type Stored;
  opkiln_dtype DType = OPKILN_DTYPE_UNKNOWN;
  llvm::SmallVector<Nest> Dimensions;
  /// Null when the elements are `Owned`.
  char *Borrowed = nullptr;
  std::vector<char> Owned;
};

} // namespace opkiln::interpreter

#endif // OPKILN_COMPILER_INTERPRETER_MEMORY_H
