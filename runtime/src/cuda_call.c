/* Launches a plan on the caller's stream. */
#include "call.h"
#include "cuda_images.h"
#include "cuda_state.h"
#include "dispatch.h"

static opkiln_status launch(opkiln_call *call, opkiln_context *context,
                            CUfunction kernel, int64_t tiles, int32_t threads) {
  const int64_t most_blocks = INT32_MAX;
  uint64_t *slots = call->frame.slots;
  /* The driver copies as many bytes as the kernel's one parameter has. */
  void *parameters[] = {slots};
  for (int64_t left = tiles; left > 0; left -= most_blocks) {
    unsigned blocks = (unsigned)(left < most_blocks ? left : most_blocks);
    slots[OPKILN_SLOT_FIRST_TILE] = (uint64_t)(tiles - left);
    OPKILN_TRY(OPKILN_DRIVER(call->op, context, cuLaunchKernel, kernel, blocks,
                             1, 1, (unsigned)threads, 1, 1, 0, context->stream,
                             parameters, NULL));
  }
  return OPKILN_OK;
}

static opkiln_status launch_plan(opkiln_call *call, opkiln_context *context,
                                 opkiln_rng *rng, const opkiln_device *device) {
  const opkiln_operator *op = call->op;
  const opkiln_plan *plan = call->frame.plan;
  uint64_t *slots = call->frame.slots;
  bool waits = plan->kernels_can_fail && !context->defer_errors;
  if (waits)
    OPKILN_TRY(opkiln_check_not_capturing(
        op, context, "the call cannot wait for its checks; set defer_errors"));

  opkiln_kernels kernels;
  opkiln_device_use *use;
  OPKILN_TRY(opkiln_load_kernels(op, context, device, call->target,
                                 call->variant, &kernels));
  OPKILN_TRY(opkiln_begin_use(op, context, device, plan->kernels_can_fail, &use,
                              &slots[OPKILN_SLOT_CALL]));
  if (plan->kernels_can_fail)
    OPKILN_TRY(opkiln_attach_record(op, context, use));
  slots[OPKILN_SLOT_RECORD] = use->record;

  for (int32_t i = 0; i < plan->num_steps;
       i = opkiln_next_step(&call->frame, i)) {
    const opkiln_step *step = &plan->steps[i];
    OPKILN_TRY(launch(call, context, kernels.steps[i],
                      (int64_t)slots[step->tiles_slot], step->threads));
  }
  if (slots[OPKILN_SLOT_RNG])
    OPKILN_TRY(launch(call, context, kernels.advance_rng, 1, 1));
  else if (op->draw_sites)
    rng->offset += (uint64_t)op->draw_sites;
  return waits ? opkiln_finish_use(op, context, use) : OPKILN_OK;
}

opkiln_status opkiln_pick_for_gpu(opkiln_call *call, opkiln_context *context) {
  const opkiln_device *device;
  OPKILN_TRY(
      opkiln_open_device(call->op, context, call->device.device_id, &device));
  return opkiln_pick_cuda_target(call->op, context, device->capability,
                                 &call->target);
}

opkiln_status opkiln_run_on_gpu(opkiln_call *call, opkiln_context *context,
                                opkiln_rng *rng) {
  const opkiln_device *device;
  OPKILN_TRY(
      opkiln_open_device(call->op, context, call->device.device_id, &device));
  OPKILN_TRY(OPKILN_DRIVER(call->op, context, cuCtxPushCurrent_v2,
                           device->context.handle));
  opkiln_status status = launch_plan(call, context, rng, device);
  opkiln_pop_context();
  return status;
}
