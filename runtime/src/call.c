#include "call.h"

#include "failure.h"
#include "processor.h"
#include "tiles.h"

#include <inttypes.h>

static opkiln_status fill_rng(opkiln_call *call, opkiln_context *context,
                              const opkiln_rng *rng, bool on_device) {
  const opkiln_operator *op = call->op;
  uint64_t *slots = call->frame.slots;
  uint64_t sites = (uint64_t)op->draw_sites;
  if (OPKILN_UNLIKELY(!rng))
    return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                       "rng is null, but the operator draws random numbers");
  if (on_device) {
    if ((uintptr_t)rng % sizeof(uint64_t) != 0)
      return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                         "rng is at %p, but it must be aligned to 8 bytes",
                         (const void *)rng);
    slots[OPKILN_SLOT_RNG] = (uintptr_t)rng;
    slots[OPKILN_SLOT_OFFSET] = sites;
    return OPKILN_OK;
  }
  if (OPKILN_UNLIKELY(rng->offset > UINT64_MAX - sites))
    return opkiln_fail(op, context, OPKILN_ERROR_VALUE,
                       "the offset of rng is %" PRIu64 ", but it must stay "
                       "below 2^64 when the call adds %" PRIu64,
                       rng->offset, sites);
  slots[OPKILN_SLOT_RNG] = 0;
  slots[OPKILN_SLOT_SEED] = rng->seed;
  slots[OPKILN_SLOT_OFFSET] = rng->offset;
  return OPKILN_OK;
}

static opkiln_status run_on_cpu(opkiln_call *call, opkiln_context *context,
                                opkiln_rng *rng) {
  const opkiln_operator *op = call->op;
  if (OPKILN_UNLIKELY(context->num_threads < 0))
    return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                       "num_threads is %d, but it must be at least 0",
                       context->num_threads);
  if (op->draw_sites)
    rng->offset += (uint64_t)op->draw_sites;

  opkiln_frame *frame = &call->frame;
  opkiln_record record;
  opkiln_clear_record(&record);
  frame->slots[OPKILN_SLOT_RECORD] = (uintptr_t)&record;
  for (int32_t i = 0; i < frame->plan->num_steps;
       i = opkiln_next_step(frame, i)) {
    const opkiln_step *step = &frame->plan->steps[i];
    opkiln_run_tiles(context, step->cpu_kernel, frame->slots,
                     (int64_t)frame->slots[step->tiles_slot]);
    if (OPKILN_UNLIKELY(opkiln_has_failed(&record)))
      return frame->unifier
                 ? opkiln_report_host_failure(frame->unifier, &record)
                 : opkiln_report_noted_failure(context, &record);
  }
  return OPKILN_OK;
}

opkiln_status opkiln_run_plan(opkiln_call *call, opkiln_context *context,
                              opkiln_rng *rng) {
  bool on_cpu = call->device.device_type == kDLCPU;
  if (call->op->draw_sites)
    OPKILN_TRY(fill_rng(call, context, rng, !on_cpu && context->rng_on_device));
  return on_cpu ? run_on_cpu(call, context, rng)
                : opkiln_run_on_gpu(call, context, rng);
}

opkiln_status opkiln_run_call(const opkiln_operator *op,
                              opkiln_context *context,
                              const DLTensor *const *tensors,
                              const opkiln_value *params, opkiln_rng *rng) {
  OPKILN_TRY(opkiln_check_entry(op, context));
  OPKILN_DECLARE_UNIFIER(op, context, params);
  /* No initialiser: clearing the frame would cost more than a small call. */
  opkiln_call call;
  opkiln_float_mode host_mode = opkiln_enter_ieee_mode();
  opkiln_status status = opkiln_plan_call(&call, &unifier, tensors);
  if (status == OPKILN_OK)
    status = opkiln_run_plan(&call, context, rng);
  opkiln_leave_ieee_mode(host_mode);
  return status;
}
