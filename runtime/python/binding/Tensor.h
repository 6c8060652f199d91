// Borrows the memory of Python's arrays.
#ifndef OPKILN_PYTHON_TENSOR_H
#define OPKILN_PYTHON_TENSOR_H

#include "Support.h"

#include <array>
#include <optional>

namespace opkiln::python {

/// The number of a CUDA device, or nothing for the CPU.
using Device = std::optional<int32_t>;

/// It has its own sizes and strides, since another thread may reshape the array
/// while the GIL is released.
struct Tensor {
  // Written out, so that a list of these does not clear their arrays.
  Tensor() noexcept {}
  Tensor(const Tensor &) = delete;
  Tensor &operator=(const Tensor &) = delete;

  /// Copies `Source` to `View`, and its sizes and strides to the arrays below.
  void assign(const DLTensor &Source);
  /// For inputs that need no array.
  void assignCount(int64_t Count);
  void assignScalar(opkiln_value Value, bool IsFloat);
  bool hasType() const { return View.dtype.bits != 0; }
  Device device() const;
  int64_t size() const;
  template <typename T> T *data() const {
    return reinterpret_cast<T *>(static_cast<char *>(View.data) +
                                 View.byte_offset);
  }

  /// The caller's array, or the one made for an output; null until then.
  nb::object Array;
  /// That of `Array`: see getKind.
  nb::object Kind;
  /// Keeps a DLPack export alive.
  nb::object Capsule;
  /// Made by its kind's `empty`, and so to be passed to its `finish`.
  bool IsFresh = false;
  DLTensor View = {.device = {kDLCPU, 0}};
  std::array<int64_t, OPKILN_MAX_RANK> Sizes;
  std::array<int64_t, OPKILN_MAX_RANK> Strides;
};

Device toDevice(DLDevice Place);

/// Refuses a dtype that opkiln lacks, under the name that the array gives it.
void checkDType(nb::handle Array, DLDataType DType, Argument Where);

[[noreturn]] void raiseReadOnly(Argument Where);

} // namespace opkiln::python

#endif // OPKILN_PYTHON_TENSOR_H
