/* What makes a shape valid, wherever it comes from. */
#ifndef OPKILN_RUNTIME_SIZES_H
#define OPKILN_RUNTIME_SIZES_H

#include "opkiln/opkiln.h"

/* False for a bad rank, a negative size or too many elements. A size of 0 does
 * not excuse the others, since a dimension may cover only those. */
static inline bool opkiln_count_elements(opkiln_shape shape, int64_t *count) {
  if (shape.rank < 0 || shape.rank > OPKILN_MAX_RANK ||
      (shape.rank && !shape.sizes))
    return false;
  int64_t product = 1;
  bool is_empty = false;
  for (int32_t axis = 0; axis < shape.rank; ++axis) {
    int64_t size = shape.sizes[axis];
    if (size == 0)
      is_empty = true;
    else if (size < 0 || __builtin_mul_overflow(product, size, &product))
      return false;
  }
  *count = is_empty ? 0 : product;
  return true;
}

/* Continues a message that has named a shape's owner with what is wrong. */
__attribute__((cold)) void opkiln_append_shape_fault(opkiln_context *context,
                                                     opkiln_shape shape);

#endif /* OPKILN_RUNTIME_SIZES_H */
