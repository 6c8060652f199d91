// A strided tensor that the command owns.
#ifndef OPKILN_COMPILER_TOOLS_HOSTTENSOR_H
#define OPKILN_COMPILER_TOOLS_HOSTTENSOR_H

#include "dialect/IR/DTypes.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <variant>

namespace opkiln {

/// An element of any dtype, held exactly.
using Scalar = std::variant<int64_t, double>;

double toReal(Scalar Value);

/// Whether a store keeps the value, allowing a float dtype to round it.
bool fitsIn(Scalar Value, opkiln_dtype DType);

/// Aligned as a workspace, and filled with a pattern that is no likely result.
llvm::Expected<std::unique_ptr<llvm::WritableMemoryBuffer>>
allocateBytes(uint64_t Count);

class HostTensor {
public:
  /// Row-major.
  static llvm::Expected<HostTensor> create(opkiln_dtype DType,
                                           llvm::ArrayRef<int64_t> Shape);
  /// `Strides` count elements, and `Padding` elements precede the lowest.
  static llvm::Expected<HostTensor> create(opkiln_dtype DType,
                                           llvm::ArrayRef<int64_t> Shape,
                                           llvm::ArrayRef<int64_t> Strides,
                                           int64_t Padding);

  /// These have no memory, and so no elements. A default tensor is absent.
  static HostTensor createCount(int64_t Count);
  bool isAbsent() const { return DType == OPKILN_DTYPE_UNKNOWN; }
  bool isCount() const { return !Storage && !isAbsent(); }

  llvm::Expected<HostTensor> clone() const;

  opkiln_dtype getDType() const { return DType; }
  llvm::ArrayRef<int64_t> getShape() const { return Shape; }
  llvm::ArrayRef<int64_t> getStrides() const { return Strides; }
  opkiln_type getType() const;
  int64_t getCount() const;

  /// The same memory, with the axes in the opposite order.
  void transpose();

  /// `Index` is row-major, whatever the strides.
  Scalar load(int64_t Index) const;
  void store(int64_t Index, Scalar Value);
  char *getAddress(int64_t Index) const;

  /// All of the memory, with the gaps between elements.
  llvm::MutableArrayRef<char> getBytes() const {
    return Storage ? Storage->getBuffer() : llvm::MutableArrayRef<char>();
  }
  /// `Data` is the address of `getBytes`, or of a copy on `Device`.
  DLTensor describe(void *Data, DLDeviceType Device);

private:
  opkiln_dtype DType = OPKILN_DTYPE_UNKNOWN;
  llvm::SmallVector<int64_t> Shape, Strides;
  /// The element of the storage whose indices are all 0.
  int64_t Origin = 0;
  std::unique_ptr<llvm::WritableMemoryBuffer> Storage;
};

/// Compares bits, but any NaN equals any NaN.
bool isSame(Scalar Left, Scalar Right);

} // namespace opkiln

#endif // OPKILN_COMPILER_TOOLS_HOSTTENSOR_H
