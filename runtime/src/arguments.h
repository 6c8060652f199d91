/* Checks of a caller's arguments that need no rule of the operator. */
#ifndef OPKILN_RUNTIME_ARGUMENTS_H
#define OPKILN_RUNTIME_ARGUMENTS_H

#include "errors.h"
#include "solver.h"

__attribute__((cold)) opkiln_status
opkiln_report_version(const opkiln_operator *op, opkiln_context *context);

/* What every entry point does first. */
static inline opkiln_status opkiln_check_entry(const opkiln_operator *op,
                                               opkiln_context *context) {
  if (OPKILN_UNLIKELY(!context))
    return OPKILN_ERROR_USAGE;
  if (OPKILN_UNLIKELY(!op || op->abi_version != OPKILN_ABI_VERSION ||
                      context->abi_version != OPKILN_ABI_VERSION))
    return opkiln_report_version(op, context);
  return OPKILN_OK;
}

/* An output on request whose parameter is false. */
static inline bool opkiln_is_unwanted(const opkiln_unifier *unifier,
                                      int32_t index) {
  const opkiln_tensor *declared = &unifier->op->tensors[index];
  return declared->role == OPKILN_TENSOR_ON_REQUEST &&
         !opkiln_param_value(unifier->op, unifier->params, declared->partner)
              ->integer;
}

__attribute__((cold)) opkiln_status
opkiln_report_unwanted(const opkiln_unifier *unifier, int32_t index);

/* Optional inputs that go together are all given, or none is. */
opkiln_status opkiln_check_partners(const opkiln_unifier *unifier);

/* Makes `types` the unifier's operands, which it then refines in place. */
opkiln_status opkiln_read_types(opkiln_unifier *unifier, opkiln_type *types);

static inline bool opkiln_lacks_param(const opkiln_unifier *unifier,
                                      int32_t param) {
  return !unifier->params && unifier->op->params[param].required;
}

__attribute__((cold)) opkiln_status
opkiln_report_not_given(const opkiln_unifier *unifier, int32_t param);

/* Checks each parameter that the rules do not, and writes one slot for each. */
opkiln_status opkiln_read_params(const opkiln_unifier *unifier,
                                 uint64_t *slots);

#endif /* OPKILN_RUNTIME_ARGUMENTS_H */
