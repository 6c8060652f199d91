#include "call.h"

#include "dispatch.h"
#include "failure.h"
#include "overlap.h"
#include "processor.h"
#include "tiles.h"

#include <inttypes.h>

static opkiln_status fill_rng(opkiln_call *call, bool on_device) {
  const opkiln_operator *op = call->unifier->op;
  opkiln_context *context = call->unifier->context;
  uint64_t *slots = call->frame.slots;
  uint64_t sites = (uint64_t)op->draw_sites;
  if (OPKILN_UNLIKELY(!call->rng))
    return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                       "rng is null, but the operator draws random numbers");
  if (on_device) {
    if ((uintptr_t)call->rng % sizeof(uint64_t) != 0)
      return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                         "rng is at %p, but it must be aligned to 8 bytes",
                         (void *)call->rng);
    slots[OPKILN_SLOT_RNG] = (uintptr_t)call->rng;
    slots[OPKILN_SLOT_OFFSET] = sites;
    return OPKILN_OK;
  }
  if (OPKILN_UNLIKELY(call->rng->offset > UINT64_MAX - sites))
    return opkiln_fail(op, context, OPKILN_ERROR_VALUE,
                       "the offset of rng is %" PRIu64 ", but it must stay "
                       "below 2^64 when the call adds %" PRIu64,
                       call->rng->offset, sites);
  slots[OPKILN_SLOT_SEED] = call->rng->seed;
  slots[OPKILN_SLOT_OFFSET] = call->rng->offset;
  return OPKILN_OK;
}

static opkiln_status check_workspace(const opkiln_call *call, size_t needed) {
  const opkiln_operator *op = call->unifier->op;
  opkiln_context *context = call->unifier->context;
  size_t given = context->workspace ? context->workspace_size : 0;
  opkiln_status status;
  if (given < needed)
    status = opkiln_fail(op, context, OPKILN_ERROR_WORKSPACE,
                         "the workspace has %zu bytes, but the call needs %zu",
                         given, needed);
  else if ((uintptr_t)context->workspace % OPKILN_WORKSPACE_ALIGNMENT != 0)
    status =
        opkiln_fail(op, context, OPKILN_ERROR_WORKSPACE,
                    "the workspace is at %p, but the call needs %zu bytes "
                    "aligned to %d",
                    context->workspace, needed, OPKILN_WORKSPACE_ALIGNMENT);
  else
    status = opkiln_check_workspace_apart(call->unifier, call->memory, needed);
  if (status != OPKILN_OK)
    context->workspace_needed = needed;
  return status;
}

opkiln_status opkiln_plan_call(opkiln_call *call, const opkiln_target *target,
                               bool rng_on_device) {
  const opkiln_unifier *unifier = call->unifier;
  opkiln_frame *frame = &call->frame;
  OPKILN_TRY(opkiln_fill_frame(frame, unifier, &target->plans[call->variant],
                               call->memory));
  OPKILN_TRY(opkiln_fill_shard(frame));
  if (unifier->op->draw_sites)
    OPKILN_TRY(fill_rng(call, rng_on_device));
  frame->slots[OPKILN_SLOT_WORKSPACE] = (uintptr_t)unifier->context->workspace;
  OPKILN_TRY(opkiln_prepare(frame, &call->record));
  size_t workspace = frame->slots[OPKILN_SLOT_WORKSPACE_SIZE];
  return workspace ? check_workspace(call, workspace) : OPKILN_OK;
}

static opkiln_status call_on_cpu(opkiln_call *call) {
  const opkiln_operator *op = call->unifier->op;
  opkiln_context *context = call->unifier->context;
  if (OPKILN_UNLIKELY(context->num_threads < 0))
    return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                       "num_threads is %d, but it must be at least 0",
                       context->num_threads);
  const opkiln_target *target;
  OPKILN_TRY(opkiln_pick_cpu_target(op, context, &target));
  OPKILN_TRY(opkiln_plan_call(call, target, false));
  if (op->draw_sites)
    call->rng->offset += (uint64_t)op->draw_sites;

  const opkiln_plan *plan = call->frame.plan;
  const uint64_t *slots = call->frame.slots;
  for (int32_t i = 0; i < plan->num_steps;
       i = opkiln_next_step(&call->frame, i)) {
    const opkiln_step *step = &plan->steps[i];
    opkiln_run_tiles(context, step->cpu_kernel, slots,
                     (int64_t)slots[step->tiles_slot]);
    if (OPKILN_UNLIKELY(opkiln_has_failed(&call->record)))
      return opkiln_report_host_failure(call->unifier, &call->record);
  }
  return OPKILN_OK;
}

opkiln_status opkiln_run_call(const opkiln_operator *op,
                              opkiln_context *context,
                              const DLTensor *const *tensors,
                              const opkiln_value *params, opkiln_rng *rng) {
  OPKILN_TRY(opkiln_check_entry(op, context));
  OPKILN_DECLARE_UNIFIER(op, context, params);
  opkiln_memory memory[opkiln_num_tensors(op)];
  /* No initialiser: clearing the frame would cost more than a small call. */
  opkiln_call call;
  call.unifier = &unifier;
  call.memory = memory;
  call.rng = rng;

  DLDevice device;
  OPKILN_TRY(opkiln_read_tensors(&unifier, tensors, memory, &device));
  OPKILN_TRY(
      opkiln_read_params(&unifier, &call.frame.slots[OPKILN_HEADER_SLOTS]));
  OPKILN_TRY(opkiln_solve_fully(&unifier));
  OPKILN_TRY(opkiln_pick_variant(&unifier, &call.variant));
  OPKILN_TRY(opkiln_check_outputs(&unifier, memory));

  opkiln_float_mode host_mode = opkiln_enter_ieee_mode();
  opkiln_status status = device.device_type == kDLCPU
                             ? call_on_cpu(&call)
                             : opkiln_call_on_cuda(&call, device.device_id);
  opkiln_leave_ieee_mode(host_mode);
  return status;
}
