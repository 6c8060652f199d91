/* The two halves of a call: checking and planning it, and running it. */
#ifndef OPKILN_RUNTIME_CALL_H
#define OPKILN_RUNTIME_CALL_H

#include "frame.h"

/* All that is needed to run a call but its generator. */
typedef struct opkiln_call {
  const opkiln_operator *op;
  const opkiln_target *target;
  int32_t variant;
  DLDevice device;
  opkiln_frame frame;
} opkiln_call;

/* Finds every error in the arguments, and makes the frame ready for kernels.
 * Requires the IEEE mode, as does opkiln_run_plan. */
opkiln_status opkiln_plan_call(opkiln_call *call, opkiln_unifier *unifier,
                               const DLTensor *const *tensors);

/* Lets kernels describe a failure when the unifier is gone. */
opkiln_status opkiln_fill_note(opkiln_frame *frame);

/* The frame must have its unifier, or else a note. */
opkiln_status opkiln_run_plan(opkiln_call *call, opkiln_context *context,
                              opkiln_rng *rng);

/* The parts of the two halves that need the CUDA driver. */
opkiln_status opkiln_pick_for_gpu(opkiln_call *call, opkiln_context *context);
opkiln_status opkiln_run_on_gpu(opkiln_call *call, opkiln_context *context,
                                opkiln_rng *rng);

/* The number of the step that follows step `i` of a plan. */
static inline int32_t opkiln_next_step(opkiln_frame *frame, int32_t i) {
  const opkiln_step *step = &frame->plan->steps[i];
  uint64_t *trip = &frame->slots[step->loop_slot];
  bool repeats = step->loop_steps && (int64_t)++trip[0] < (int64_t)trip[1];
  return i + 1 - (repeats ? step->loop_steps : 0);
}

#endif /* OPKILN_RUNTIME_CALL_H */
