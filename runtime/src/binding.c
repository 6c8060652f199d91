/* Keeps a planned call in the caller's memory. */
#include "opkiln/binding.h"

#include "call.h"
#include "processor.h"

_Static_assert(sizeof(opkiln_call) <= sizeof(opkiln_binding) &&
                   _Alignof(opkiln_call) <= _Alignof(opkiln_binding),
               "a binding holds a call");

opkiln_status opkiln_bind(const opkiln_operator *op, opkiln_context *context,
                          const DLTensor *const *tensors,
                          const opkiln_value *params, opkiln_binding *binding) {
  opkiln_call *call = (opkiln_call *)binding;
  if (call)
    call->op = NULL;
  OPKILN_TRY(opkiln_check_entry(op, context));
  if (!call)
    return opkiln_fail(op, context, OPKILN_ERROR_USAGE, "the binding is null");
  OPKILN_DECLARE_UNIFIER(op, context, params);
  opkiln_float_mode host_mode = opkiln_enter_ieee_mode();
  opkiln_status status = opkiln_plan_call(call, &unifier, tensors);
  opkiln_leave_ieee_mode(host_mode);
  if (status == OPKILN_OK)
    status = opkiln_fill_note(&call->frame);
  call->frame.unifier = NULL;
  if (status != OPKILN_OK)
    call->op = NULL;
  return status;
}

/* An earlier run has counted the trips of its loops in the frame. */
static void rewind_loops(opkiln_frame *frame) {
  for (int32_t i = 0; i < frame->plan->num_steps; ++i)
    if (frame->plan->steps[i].loop_steps)
      frame->slots[frame->plan->steps[i].loop_slot] = 0;
}

opkiln_status opkiln_run_binding(opkiln_binding *binding,
                                 opkiln_context *context, opkiln_rng *rng) {
  opkiln_call *call = (opkiln_call *)binding;
  if (OPKILN_UNLIKELY(!call || !call->op))
    return context ? opkiln_fail(NULL, context, OPKILN_ERROR_USAGE,
                                 "the binding holds no call")
                   : OPKILN_ERROR_USAGE;
  OPKILN_TRY(opkiln_check_entry(call->op, context));
  rewind_loops(&call->frame);
  opkiln_float_mode host_mode = opkiln_enter_ieee_mode();
  opkiln_status status = opkiln_run_plan(call, context, rng);
  opkiln_leave_ieee_mode(host_mode);
  return status;
}
