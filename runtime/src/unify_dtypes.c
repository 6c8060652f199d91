#include "errors.h"
#include "opkiln/dtypes.h"
#include "solver.h"

#include <inttypes.h>

__attribute__((cold)) static void report_conflict(opkiln_unifier *unifier,
                                                  int32_t variable,
                                                  opkiln_dtype dtype,
                                                  opkiln_source source) {
  opkiln_context *context = unifier->context;
  opkiln_dtype_set allowed = unifier->op->type_variables[variable].allowed;
  opkiln_begin_conflict(unifier, OPKILN_ERROR_DTYPE);
  opkiln_append_source(unifier, source);
  opkiln_append(context, " is %s, but ", opkiln_dtype_name(dtype));

  if (allowed >> dtype & 1) {
    opkiln_append_source(unifier, unifier->variables[variable].source);
    opkiln_append(context, " is %s and they must have one dtype",
                  opkiln_dtype_name(unifier->variables[variable].dtype));
    return;
  }
  opkiln_append(context, "it must be ");
  opkiln_append_dtypes(context, allowed);
}

static inline void bind(opkiln_unifier *unifier, int32_t variable,
                        opkiln_dtype dtype, opkiln_source source) {
  opkiln_variable_state *state = &unifier->variables[variable];
  if (state->dtype == dtype)
    return;
  if (state->dtype != OPKILN_DTYPE_UNKNOWN ||
      !(unifier->op->type_variables[variable].allowed >> dtype & 1)) {
    report_conflict(unifier, variable, dtype, source);
    return;
  }
  *state = (opkiln_variable_state){dtype, source};
  unifier->progressed |= OPKILN_INFER_DTYPES;
}

void opkiln_unify_dtype(opkiln_unifier *unifier, int32_t tensor,
                        int32_t variable) {
  if (!(unifier->flags & OPKILN_INFER_DTYPES))
    return;
  opkiln_operand *operand = &unifier->operands[tensor];
  if (operand->dtype != OPKILN_DTYPE_UNKNOWN) {
    bind(unifier, variable, operand->dtype,
         opkiln_source_of(OPKILN_FROM_TENSOR, tensor));
    return;
  }
  if (opkiln_is_absent(operand))
    return;
  operand->dtype = unifier->variables[variable].dtype;
  if (operand->dtype == OPKILN_DTYPE_UNKNOWN)
    unifier->unfinished |= OPKILN_INFER_DTYPES;
  else
    unifier->progressed |= OPKILN_INFER_DTYPES;
}

void opkiln_unify_dtype_param(opkiln_unifier *unifier, int32_t param,
                              int32_t variable) {
  if (!(unifier->flags & OPKILN_INFER_DTYPES))
    return;
  int64_t code =
      opkiln_param_value(unifier->op, unifier->params, param)->integer;
  if (code == OPKILN_DTYPE_UNKNOWN) {
    unifier->has_left_out = true;
    return;
  }
  opkiln_source source = opkiln_source_of(OPKILN_FROM_PARAM, param);
  if (OPKILN_UNLIKELY(!opkiln_is_dtype(code))) {
    opkiln_begin_conflict(unifier, OPKILN_ERROR_DTYPE);
    opkiln_append_source(unifier, source);
    opkiln_append(unifier->context,
                  " is %" PRId64 ", which is not an opkiln_dtype", code);
    return;
  }
  bind(unifier, variable, (opkiln_dtype)code, source);
}

void opkiln_default_dtype(opkiln_unifier *unifier, int32_t variable,
                          int32_t dtype) {
  if (!(unifier->flags & unifier->wants_default & OPKILN_INFER_DTYPES) ||
      unifier->variables[variable].dtype != OPKILN_DTYPE_UNKNOWN ||
      dtype == OPKILN_DTYPE_UNKNOWN)
    return;
  unifier->wants_default &= ~(uint32_t)OPKILN_INFER_DTYPES;
  bind(unifier, variable, (opkiln_dtype)dtype,
       opkiln_source_of(OPKILN_FROM_DEFAULT, 0));
}
