#include "sizes.h"

#include "errors.h"

void opkiln_append_shape_fault(opkiln_context *context, opkiln_shape shape) {
  if (shape.rank < 0 || shape.rank > OPKILN_MAX_RANK) {
    opkiln_append(context, " has rank %d, but a rank is from 0 to %d",
                  shape.rank, OPKILN_MAX_RANK);
    return;
  }
  if (!shape.sizes) {
    opkiln_append(context, " has rank %d, but its sizes are null", shape.rank);
    return;
  }
  bool is_negative = false;
  for (int32_t axis = 0; axis < shape.rank; ++axis)
    is_negative |= shape.sizes[axis] < 0;
  opkiln_append(context, " has the sizes ");
  opkiln_append_sizes(context, shape.sizes, shape.rank);
  opkiln_append(context, is_negative
                             ? ", but no size may be negative"
                             : ", but their product must be less than 2^63");
}
