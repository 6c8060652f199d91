/* The stages of a call that both devices share. */
#ifndef OPKILN_RUNTIME_CALL_H
#define OPKILN_RUNTIME_CALL_H

#include "frame.h"

/* A call whose arguments obey the operator's rules. */
typedef struct opkiln_call {
  const opkiln_unifier *unifier;
  const opkiln_memory *memory;
  opkiln_rng *rng;
  int32_t variant;
  /* For the checks that run on the host. */
  opkiln_record record;
  opkiln_frame frame;
} opkiln_call;

/* Makes the frame ready for the target's kernels. Every error that the host can
 * find comes no later than this, and the generator is not yet advanced. */
opkiln_status opkiln_plan_call(opkiln_call *call, const opkiln_target *target,
                               bool rng_on_device);

opkiln_status opkiln_call_on_cuda(opkiln_call *call, int32_t device_id);

/* The number of the step that follows step `i` of a plan. */
static inline int32_t opkiln_next_step(opkiln_frame *frame, int32_t i) {
  const opkiln_step *step = &frame->plan->steps[i];
  uint64_t *trip = &frame->slots[step->loop_slot];
  bool repeats = step->loop_steps && (int64_t)++trip[0] < (int64_t)trip[1];
  return i + 1 - (repeats ? step->loop_steps : 0);
}

#endif /* OPKILN_RUNTIME_CALL_H */
