// The C++ type of each dtype.
#ifndef ENGINE_ELEMENTS_H
#define ENGINE_ELEMENTS_H

#include <opkiln/dtypes.h>

#include <stdexcept>
#include <string>

namespace engine {

/// Calls `visitor` with a zero of the dtype.
template <typename Visitor> void visit(opkiln_dtype dtype, Visitor visitor) {
  switch (dtype) {
  case OPKILN_BOOL:
    return visitor(false);
  case OPKILN_INT8:
    return visitor(int8_t{});
  case OPKILN_UINT8:
    return visitor(uint8_t{});
  case OPKILN_INT32:
    return visitor(int32_t{});
  case OPKILN_INT64:
    return visitor(int64_t{});
  case OPKILN_FLOAT32:
    return visitor(float{});
  case OPKILN_FLOAT64:
    return visitor(double{});
  default:
    throw std::runtime_error(
        std::string("this engine reads and prints no values of dtype ") +
        opkiln_dtype_name(dtype));
  }
}

inline size_t count_bytes(const opkiln_type &type) {
  size_t bytes = opkiln_dtype_to_dlpack(type.dtype).bits / 8;
  for (int32_t axis = 0; axis < type.rank; ++axis)
    if (__builtin_mul_overflow(bytes, type.sizes[axis], &bytes))
      throw std::runtime_error("a tensor has more bytes than have an address");
  return bytes;
}

} // namespace engine

#endif // ENGINE_ELEMENTS_H
