#include "Tensor.h"

#include "opkiln/dtypes.h"

#include <algorithm>
#include <bit>

namespace opkiln::python {
namespace {

/// The runtime refuses a higher rank before it reads any size.
int storedRank(const DLTensor &View) {
  return std::clamp<int>(View.ndim, 0, OPKILN_MAX_RANK);
}

} // namespace

void Tensor::assign(const DLTensor &Source) {
  View = Source;
  View.shape = Sizes.data();
  View.strides = Source.strides ? Strides.data() : nullptr;
  for (int Axis = 0; Axis < storedRank(View); ++Axis) {
    Sizes[Axis] = Source.shape[Axis];
    Strides[Axis] = Source.strides ? Source.strides[Axis] : 0;
  }
}

void Tensor::assignCount(int64_t Count) {
  Sizes[0] = Count;
  View = opkiln_count(Sizes.data());
}

void Tensor::assignScalar(opkiln_value Value, bool IsFloat) {
  // It has no sizes, so their place is free for its bits.
  Sizes[0] = IsFloat ? std::bit_cast<int64_t>(Value.real) : Value.integer;
  View = opkiln_int_scalar(Sizes.data());
  View.dtype.code = IsFloat ? kDLFloat : kDLInt;
}

Device toDevice(DLDevice Place) {
  if (Place.device_type == kDLCUDA || Place.device_type == kDLCUDAManaged)
    return Place.device_id;
  return std::nullopt;
}

Device Tensor::device() const { return toDevice(View.device); }

int64_t Tensor::size() const {
  uint64_t Elements = 1;
  for (int Axis = 0; Axis < storedRank(View); ++Axis)
    Elements *= Sizes[Axis];
  return static_cast<int64_t>(Elements);
}

void checkDType(nb::handle Array, DLDataType DType, Argument Where) {
  if (opkiln_dtype_from_dlpack(DType) == OPKILN_DTYPE_UNKNOWN)
    raise(PyExc_TypeError, "%s: '%s' is %S, which is none of opkiln's dtypes",
          Where.Operator, Where.Name, nb::getattr(Array, "dtype", Array).ptr());
}

void raiseReadOnly(Argument Where) {
  raise(PyExc_ValueError, "%s: '%s' is read-only, but an output is written",
        Where.Operator, Where.Name);
}

} // namespace opkiln::python
