/* The half of a call that depends on its arguments alone. */
#include "call.h"
#include "dispatch.h"
#include "failure.h"
#include "overlap.h"
#include "shard.h"

static opkiln_status check_workspace(const opkiln_unifier *unifier,
                                     const opkiln_memory *memory,
                                     size_t needed) {
  const opkiln_operator *op = unifier->op;
  opkiln_context *context = unifier->context;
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
    status = opkiln_check_workspace_apart(unifier, memory, needed);
  if (status != OPKILN_OK)
    context->workspace_needed = needed;
  return status;
}

opkiln_status opkiln_fill_note(opkiln_frame *frame) {
  if (!frame->plan->kernels_can_fail || frame->slots[OPKILN_SLOT_NOTE_END])
    return OPKILN_OK;
  const opkiln_unifier *unifier = frame->unifier;
  int32_t count = opkiln_note_slots(unifier);
  if (count > OPKILN_RECORD_NOTE_SLOTS)
    return opkiln_fail(
        unifier->op, unifier->context, OPKILN_ERROR_SHAPE,
        "the tensors' axes need %d slots, but a kernel has %d to "
        "describe an error with; use fewer axes",
        count, OPKILN_RECORD_NOTE_SLOTS);
  int32_t first;
  OPKILN_TRY(opkiln_take_slots(frame, count, &first));
  opkiln_write_note(unifier, &frame->slots[first]);
  frame->slots[OPKILN_SLOT_NOTE_BEGIN] = (uint64_t)first;
  frame->slots[OPKILN_SLOT_NOTE_END] = (uint64_t)frame->pool_top;
  return OPKILN_OK;
}

opkiln_status opkiln_plan_call(opkiln_call *call, opkiln_unifier *unifier,
                               const DLTensor *const *tensors) {
  opkiln_context *context = unifier->context;
  opkiln_frame *frame = &call->frame;
  opkiln_memory memory[opkiln_num_tensors(unifier->op)];
  call->op = unifier->op;
  OPKILN_TRY(opkiln_read_tensors(unifier, tensors, memory, &call->device));
  OPKILN_TRY(opkiln_read_params(unifier, &frame->slots[OPKILN_HEADER_SLOTS]));
  OPKILN_TRY(opkiln_solve_fully(unifier));
  OPKILN_TRY(opkiln_pick_variant(unifier, &call->variant));
  OPKILN_TRY(opkiln_check_outputs(unifier, memory));
  bool on_cpu = call->device.device_type == kDLCPU;
  OPKILN_TRY(on_cpu ? opkiln_pick_cpu_target(call->op, context, &call->target)
                    : opkiln_pick_for_gpu(call, context));

  OPKILN_TRY(opkiln_fill_frame(frame, unifier,
                               &call->target->plans[call->variant], memory));
  OPKILN_TRY(opkiln_fill_shard(frame));
  frame->slots[OPKILN_SLOT_WORKSPACE] = (uintptr_t)context->workspace;
  OPKILN_TRY(opkiln_prepare(frame));
  size_t workspace = frame->slots[OPKILN_SLOT_WORKSPACE_SIZE];
  if (workspace)
    OPKILN_TRY(check_workspace(unifier, memory, workspace));
  return on_cpu ? OPKILN_OK : opkiln_fill_note(frame);
}
