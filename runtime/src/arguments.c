#include "arguments.h"

#include "opkiln/dtypes.h"

#include <inttypes.h>

opkiln_status opkiln_report_version(const opkiln_operator *op,
                                    opkiln_context *context) {
  if (!op)
    return opkiln_fail(NULL, context, OPKILN_ERROR_USAGE,
                       "the operator is null");
  if (op->abi_version != OPKILN_ABI_VERSION)
    return opkiln_fail(
        NULL, context, OPKILN_ERROR_USAGE,
        "the operator has ABI version %u, but its runtime has %d",
        op->abi_version, OPKILN_ABI_VERSION);
  return opkiln_fail(op, context, OPKILN_ERROR_USAGE,
                     "the context has ABI version %u, but the library has %d; "
                     "call opkiln_context_init from the library's header",
                     context->abi_version, OPKILN_ABI_VERSION);
}

opkiln_status opkiln_report_unwanted(const opkiln_unifier *unifier,
                                     int32_t index) {
  const opkiln_operator *op = unifier->op;
  return opkiln_fail(op, unifier->context, OPKILN_ERROR_USAGE,
                     "'%s' is given, but it is written only if %s is true",
                     op->tensors[index].name,
                     op->params[op->tensors[index].partner].name);
}

opkiln_status opkiln_check_partners(const opkiln_unifier *unifier) {
  const opkiln_operator *op = unifier->op;
  for (int32_t i = 0; i < op->num_inputs; ++i) {
    if (op->tensors[i].role != OPKILN_TENSOR_OPTIONAL)
      continue;
    int32_t partner = op->tensors[i].partner;
    bool is_absent = opkiln_is_absent(&unifier->operands[i]);
    if (is_absent != opkiln_is_absent(&unifier->operands[partner]))
      return opkiln_fail(op, unifier->context, OPKILN_ERROR_USAGE,
                         "'%s' is given without '%s'; give both or neither",
                         op->tensors[is_absent ? partner : i].name,
                         op->tensors[is_absent ? i : partner].name);
  }
  return OPKILN_OK;
}

opkiln_status opkiln_read_types(opkiln_unifier *unifier, opkiln_type *types) {
  const opkiln_operator *op = unifier->op;
  opkiln_context *context = unifier->context;
  for (int32_t i = 0; i < opkiln_num_tensors(op); ++i) {
    opkiln_type *type = &types[i];
    const char *name = op->tensors[i].name;
    if (opkiln_is_unwanted(unifier, i) && type->rank >= 0)
      return opkiln_report_unwanted(unifier, i);
    if (opkiln_is_unwanted(unifier, i) ||
        (type->rank == OPKILN_ABSENT &&
         op->tensors[i].role == OPKILN_TENSOR_OPTIONAL)) {
      unifier->operands[i] = (opkiln_operand){.rank = OPKILN_ABSENT};
      continue;
    }
    if (type->dtype != OPKILN_DTYPE_UNKNOWN && !opkiln_is_dtype(type->dtype))
      return opkiln_fail(op, context, OPKILN_ERROR_DTYPE,
                         "'%s' has dtype %d, which is not an opkiln_dtype",
                         name, type->dtype);
    if (type->rank < OPKILN_UNKNOWN || type->rank > OPKILN_MAX_RANK)
      return opkiln_fail(op, context, OPKILN_ERROR_SHAPE,
                         "'%s' has rank %d, but a rank is unknown (-1) or from "
                         "0 to %d",
                         name, type->rank, OPKILN_MAX_RANK);
    for (int32_t axis = 0; axis < type->rank; ++axis)
      if (type->sizes[axis] < OPKILN_UNKNOWN)
        return opkiln_fail(op, context, OPKILN_ERROR_SHAPE,
                           "axis %d of '%s' has size %" PRId64
                           ", but a size is unknown (-1) or at least 0",
                           axis, name, type->sizes[axis]);
    unifier->operands[i] =
        (opkiln_operand){type->dtype, type->rank, type->sizes};
  }
  return opkiln_check_partners(unifier);
}

opkiln_status opkiln_report_not_given(const opkiln_unifier *unifier,
                                      int32_t param) {
  const opkiln_operator *op = unifier->op;
  return opkiln_fail(op, unifier->context, OPKILN_ERROR_USAGE,
                     "parameter '%s' has no default, but params is null",
                     op->params[param].name);
}

__attribute__((cold)) static opkiln_status
report_param(const opkiln_unifier *unifier, const opkiln_param *param,
             const opkiln_value *value) {
  opkiln_context *context = unifier->context;
  opkiln_fail(unifier->op, context, OPKILN_ERROR_VALUE, "%s is ", param->name);
  if (param->kind == OPKILN_PARAM_FLOAT) {
    opkiln_append_real(context, value->real, false);
    opkiln_append(context, ", but it must be finite");
    return OPKILN_ERROR_VALUE;
  }
  opkiln_append(context, "%" PRId64 ", but it must be ", value->integer);
  if (param->kind == OPKILN_PARAM_BOOL)
    opkiln_append(context, "0 or 1");
  for (int32_t i = 0; i < param->num_choices; ++i)
    opkiln_append(context, "%s%d (%s)", opkiln_separator(i, param->num_choices),
                  i, param->choices[i]);
  return OPKILN_ERROR_VALUE;
}

opkiln_status opkiln_read_params(const opkiln_unifier *unifier,
                                 uint64_t *restrict slots) {
  const uint64_t exponent_bits = (uint64_t)0x7ff << 52;
  const opkiln_operator *op = unifier->op;
  for (int32_t i = 0; i < op->num_params; ++i) {
    const opkiln_param *param = &op->params[i];
    if (OPKILN_UNLIKELY(opkiln_lacks_param(unifier, i)))
      return opkiln_report_not_given(unifier, i);
    const opkiln_value *value = opkiln_param_value(op, unifier->params, i);
    uint64_t bits =
        param->kind == OPKILN_PARAM_SHAPE ? 0 : (uint64_t)value->integer;
    bool is_bad = false;
    if (param->kind == OPKILN_PARAM_FLOAT)
      is_bad = (bits & exponent_bits) == exponent_bits;
    else if (param->kind == OPKILN_PARAM_BOOL)
      is_bad = bits > 1;
    else if (param->kind == OPKILN_PARAM_ENUM)
      is_bad = bits >= (uint64_t)param->num_choices;
    if (OPKILN_UNLIKELY(is_bad))
      return report_param(unifier, param, value);
    slots[i] = bits;
  }
  return OPKILN_OK;
}
