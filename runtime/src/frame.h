/* Fills the frame that plan.h lays out. */
#ifndef OPKILN_RUNTIME_FRAME_H
#define OPKILN_RUNTIME_FRAME_H

#include "arguments.h"

typedef struct opkiln_frame {
  const opkiln_unifier *unifier;
  const opkiln_plan *plan;
  /* The first free slot of the pool. */
  int32_t pool_top;
  _Alignas(64) uint64_t slots[OPKILN_MAX_SLOTS];
} opkiln_frame;

/* Writes all but the parameters and the locals, for a call on the host that has
 * no shard and draws nothing. A null `memory` gives contiguous views of no
 * data.
 */
opkiln_status opkiln_fill_frame(opkiln_frame *frame,
                                const opkiln_unifier *unifier,
                                const opkiln_plan *plan,
                                const opkiln_memory *memory);

/* Checks the context's shard and the number of elements that draw, and places
 * the first output in the whole. */
opkiln_status opkiln_fill_shard(opkiln_frame *frame);

/* Sets `first` to the first of `count` free slots of the pool. */
opkiln_status opkiln_take_slots(opkiln_frame *frame, int32_t count,
                                int32_t *first);

/* Runs the plan's `prepare`, with `record` as the frame's record. Requires the
 * IEEE mode. */
opkiln_status opkiln_prepare(opkiln_frame *frame, opkiln_record *record);

#endif /* OPKILN_RUNTIME_FRAME_H */
