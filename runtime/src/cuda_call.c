/* Launches a plan on the caller's stream. */
#include "call.h"
#include "cuda_images.h"
#include "cuda_state.h"
#include "dispatch.h"
#include "failure.h"

static opkiln_status launch(opkiln_call *call, CUfunction kernel, int64_t tiles,
                            int32_t threads) {
  const int64_t most_blocks = INT32_MAX;
  opkiln_context *context = call->unifier->context;
  uint64_t *slots = call->frame.slots;
  /* The driver copies as many bytes as the kernel's one parameter has. */
  void *parameters[] = {slots};
  for (int64_t left = tiles; left > 0; left -= most_blocks) {
    unsigned blocks = (unsigned)(left < most_blocks ? left : most_blocks);
    slots[OPKILN_SLOT_FIRST_TILE] = (uint64_t)(tiles - left);
    OPKILN_TRY(OPKILN_DRIVER(call->unifier->op, context, cuLaunchKernel, kernel,
                             blocks, 1, 1, (unsigned)threads, 1, 1, 0,
                             context->stream, parameters, NULL));
  }
  return OPKILN_OK;
}

static opkiln_status fill_note(opkiln_frame *frame) {
  const opkiln_unifier *unifier = frame->unifier;
  int32_t count = opkiln_note_slots(unifier);
  if (count > OPKILN_RECORD_NOTE_SLOTS)
    return opkiln_fail(unifier->op, unifier->context, OPKILN_ERROR_SHAPE,
                       "the tensors' axes need %d slots, but a GPU has %d to "
                       "describe an error with; use fewer axes",
                       count, OPKILN_RECORD_NOTE_SLOTS);
  int32_t first;
  OPKILN_TRY(opkiln_take_slots(frame, count, &first));
  opkiln_write_note(unifier, &frame->slots[first]);
  frame->slots[OPKILN_SLOT_NOTE_BEGIN] = (uint64_t)first;
  frame->slots[OPKILN_SLOT_NOTE_END] = (uint64_t)frame->pool_top;
  return OPKILN_OK;
}

/* Waiting would end the capture with an error that says far less. */
static opkiln_status check_not_capturing(const opkiln_operator *op,
                                         opkiln_context *context) {
  CUstreamCaptureStatus capture;
  OPKILN_TRY(OPKILN_DRIVER(op, context, cuStreamIsCapturing, context->stream,
                           &capture));
  if (capture == OPKILN_CU_STREAM_CAPTURE_STATUS_NONE)
    return OPKILN_OK;
  return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                     "the stream is being captured, so the call cannot wait "
                     "for its checks; set defer_errors");
}

static opkiln_status run_plan(opkiln_call *call, const opkiln_device *device,
                              const opkiln_target *target) {
  const opkiln_operator *op = call->unifier->op;
  opkiln_context *context = call->unifier->context;
  const opkiln_plan *plan = call->frame.plan;
  uint64_t *slots = call->frame.slots;
  bool waits = plan->kernels_can_fail && !context->defer_errors;
  if (waits)
    OPKILN_TRY(check_not_capturing(op, context));

  opkiln_kernels kernels;
  opkiln_device_use *use;
  OPKILN_TRY(opkiln_load_kernels(op, context, device, target, call->variant,
                                 &kernels));
  OPKILN_TRY(
      opkiln_begin_use(op, context, device, &use, &slots[OPKILN_SLOT_CALL]));
  if (plan->kernels_can_fail) {
    OPKILN_TRY(fill_note(&call->frame));
    OPKILN_TRY(opkiln_attach_record(op, context, use));
  }
  slots[OPKILN_SLOT_RECORD] = use->record;

  for (int32_t i = 0; i < plan->num_steps;
       i = opkiln_next_step(&call->frame, i)) {
    const opkiln_step *step = &plan->steps[i];
    OPKILN_TRY(launch(call, kernels.steps[i], (int64_t)slots[step->tiles_slot],
                      step->threads));
  }
  if (slots[OPKILN_SLOT_RNG])
    OPKILN_TRY(launch(call, kernels.advance_rng, 1, 1));
  else if (op->draw_sites)
    call->rng->offset += (uint64_t)op->draw_sites;
  return waits ? opkiln_finish_use(op, context, use) : OPKILN_OK;
}

opkiln_status opkiln_call_on_cuda(opkiln_call *call, int32_t device_id) {
  const opkiln_operator *op = call->unifier->op;
  opkiln_context *context = call->unifier->context;
  const opkiln_device *device;
  const opkiln_target *target;
  OPKILN_TRY(opkiln_open_device(op, context, device_id, &device));
  OPKILN_TRY(opkiln_pick_cuda_target(op, context, device->capability, &target));
  OPKILN_TRY(opkiln_plan_call(call, target, context->rng_on_device));

  OPKILN_TRY(OPKILN_DRIVER(op, context, cuCtxPushCurrent_v2, device->context));
  opkiln_status status = run_plan(call, device, target);
  opkiln_pop_context();
  return status;
}
