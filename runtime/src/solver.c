#include "solver.h"

#include "errors.h"

void opkiln_begin_conflict(opkiln_unifier *unifier, opkiln_status status) {
  unifier->flags = 0;
  unifier->status = opkiln_fail(unifier->op, unifier->context, status, "%s",
                                unifier->is_inference ? "conflict: " : "");
}

void opkiln_append_source(opkiln_unifier *unifier, opkiln_source source) {
  const opkiln_operator *op = unifier->op;
  switch ((opkiln_source_kind)source.kind) {
  case OPKILN_FROM_RULE:
  case OPKILN_FROM_SUM:
    opkiln_append(unifier->context, "the operator's rules");
    break;
  case OPKILN_FROM_TENSOR:
    opkiln_append(unifier->context, "'%s'", op->tensors[source.index].name);
    break;
  case OPKILN_FROM_PARAM:
    opkiln_append(unifier->context, "parameter '%s'",
                  op->params[source.index].name);
    break;
  case OPKILN_FROM_DEFAULT:
    opkiln_append(unifier->context, "the default");
    break;
  }
}

opkiln_rank_sum opkiln_sum_ranks(const opkiln_unifier *unifier,
                                 const int32_t *dimensions, int32_t count) {
  opkiln_rank_sum sum = {0};
  for (int32_t i = 0; i < count; ++i) {
    int32_t rank = unifier->dimensions[dimensions[i]].rank;
    if (rank != OPKILN_UNKNOWN) {
      sum.known += rank;
      continue;
    }
    if (sum.num_open++ && sum.open_group != dimensions[i])
      sum.has_several_open_groups = true;
    sum.open_group = dimensions[i];
  }
  return sum;
}

static void forget_everything(opkiln_unifier *unifier) {
  const opkiln_operator *op = unifier->op;
  for (int32_t i = 0; i < op->num_dimensions; ++i) {
    opkiln_dimension_state *dimension = &unifier->dimensions[i];
    dimension->rank = op->dimensions[i].is_group ? OPKILN_UNKNOWN : 1;
    if (op->dimensions[i].is_row)
      dimension->rank = 0;
    dimension->rank_source = opkiln_source_of(OPKILN_FROM_RULE, 0);
    dimension->known_sizes = 0;
  }
  for (int32_t i = 0; i < op->num_type_variables; ++i) {
    opkiln_dtype_set allowed = op->type_variables[i].allowed;
    bool has_one_choice = allowed && !(allowed & (allowed - 1));
    unifier->variables[i] = (opkiln_variable_state){
        has_one_choice ? (opkiln_dtype)__builtin_ctz(allowed)
                       : OPKILN_DTYPE_UNKNOWN,
        opkiln_source_of(OPKILN_FROM_RULE, 0)};
  }
}

/* Asked after a round, since a call would else need a second one to see that
 * its tensors have given what its parameters left out. */
static uint32_t find_unknown_params(const opkiln_unifier *unifier) {
  const opkiln_operator *op = unifier->op;
  uint32_t unknown = 0;
  for (int32_t i = 0; i < op->num_params; ++i) {
    const opkiln_param *param = &op->params[i];
    if (param->kind == OPKILN_PARAM_SHAPE &&
        !opkiln_is_complete(&unifier->dimensions[param->binds]))
      unknown |= OPKILN_INFER_SHAPES;
    if (param->kind == OPKILN_PARAM_DTYPE &&
        unifier->variables[param->binds].dtype == OPKILN_DTYPE_UNKNOWN)
      unknown |= OPKILN_INFER_DTYPES;
  }
  return unknown;
}

opkiln_status opkiln_solve(opkiln_unifier *unifier, uint32_t flags) {
  forget_everything(unifier);
  unifier->flags = flags & (OPKILN_INFER_SHAPES | OPKILN_INFER_DTYPES);
  uint32_t incomplete = 0;
  while (unifier->flags) {
    unifier->progressed = 0;
    unifier->unfinished = 0;
    unifier->op->implementation->apply_rules(unifier);
    if (OPKILN_UNLIKELY(unifier->status != OPKILN_OK))
      return unifier->status;
    if (unifier->has_left_out)
      unifier->unfinished |= find_unknown_params(unifier) & unifier->flags;
    uint32_t spent = unifier->unfinished & ~unifier->progressed;
    incomplete |=
        flags & OPKILN_INFER_DEFAULTS ? spent & unifier->wants_default : spent;
    unifier->wants_default = spent;
    /* A round in which no rule lacked anything has checked everything, so most
     * calls take one. */
    unifier->flags = unifier->unfinished & ~incomplete;
  }
  return incomplete ? OPKILN_INCOMPLETE : OPKILN_OK;
}

opkiln_status opkiln_solve_fully(opkiln_unifier *unifier) {
  opkiln_status status = opkiln_solve(unifier, OPKILN_INFER_ALL);
  const opkiln_operator *op = unifier->op;
  if (status == OPKILN_OK && op->num_dimensions &&
      op->dimensions[op->num_dimensions - 1].is_row)
    opkiln_split_rows(unifier);
  if (status != OPKILN_INCOMPLETE)
    return status;
  for (int32_t i = 0; i < op->num_dimensions; ++i)
    if (!opkiln_is_complete(&unifier->dimensions[i]))
      return opkiln_fail(op, unifier->context, OPKILN_ERROR_SHAPE,
                         "the arguments do not determine the sizes of '%s'",
                         op->dimensions[i].name);
  for (int32_t i = 0; i < op->num_type_variables; ++i)
    if (unifier->variables[i].dtype == OPKILN_DTYPE_UNKNOWN)
      return opkiln_fail(op, unifier->context, OPKILN_ERROR_DTYPE,
                         "the arguments do not determine the dtype %s",
                         op->type_variables[i].name);
  return OPKILN_OK;
}
