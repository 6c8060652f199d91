/* Fills the frame that plan.h lays out. */
#ifndef OPKILN_RUNTIME_FRAME_H
#define OPKILN_RUNTIME_FRAME_H

#include "tensors.h"

typedef struct opkiln_frame {
  /* Null once the call is only a binding. */
  const opkiln_unifier *unifier;
  const opkiln_plan *plan;
  /* The first free slot of the pool. */
  int32_t pool_top;
  uint64_t slots[OPKILN_MAX_SLOTS];
} opkiln_frame;

/* Writes all but the parameters and the locals, for a call on the host that has
 * no shard and draws nothing. */
opkiln_status opkiln_fill_frame(opkiln_frame *frame,
                                const opkiln_unifier *unifier,
                                const opkiln_plan *plan,
                                const opkiln_memory *memory);

/* Writes the stride and the nest of a dimension that covers these axes. */
opkiln_status opkiln_write_axes(opkiln_frame *frame, uint64_t *stride_and_nest,
                                const int64_t *sizes, const int64_t *strides,
                                int32_t rank);

/* Sets `first` to the first of `count` free slots of the pool. */
opkiln_status opkiln_take_slots(opkiln_frame *frame, int32_t count,
                                int32_t *first);

/* Runs the plan's `prepare`. Requires the IEEE mode. */
opkiln_status opkiln_prepare(opkiln_frame *frame);

#endif /* OPKILN_RUNTIME_FRAME_H */
