#include "shape_conflicts.h"

#include "errors.h"

#include <inttypes.h>

static void append_size(opkiln_unifier *unifier, int32_t dimension,
                        int64_t size, opkiln_source source);

static void append_group(opkiln_unifier *unifier, int32_t group) {
  const opkiln_dimension_state *state = &unifier->dimensions[group];
  opkiln_append(unifier->context, "%s... has rank %d from ",
                unifier->op->dimensions[group].name, state->rank);
  opkiln_append_source(unifier, state->rank_source);
}

/* Where the sizes in a sum came from, leaving out that of `skipped`. */
static void append_reasons(opkiln_unifier *unifier, int32_t sum,
                           int32_t skipped) {
  const opkiln_dimension *named = &unifier->op->dimensions[sum];
  const char *separator = ", as ";
  for (int32_t i = -1; i < named->num_terms; ++i) {
    int32_t member = i < 0 ? sum : named->terms[i].dimension;
    if (member == skipped)
      continue;
    const opkiln_dimension_state *state = &unifier->dimensions[member];
    opkiln_append(unifier->context, "%s", separator);
    if (unifier->op->dimensions[member].is_group)
      append_group(unifier, member);
    else
      append_size(unifier, member, state->sizes[0], state->sources[0]);
    separator = " and ";
  }
}

static void append_size(opkiln_unifier *unifier, int32_t dimension,
                        int64_t size, opkiln_source source) {
  const opkiln_operator *op = unifier->op;
  opkiln_context *context = unifier->context;
  if (source.kind == OPKILN_FROM_SUM) {
    opkiln_append(context, "%s is %" PRId64,
                  op->dimensions[source.index].num_terms
                      ? op->dimensions[dimension].name
                      : "the size in its rule",
                  size);
    append_reasons(unifier, source.index, dimension);
  } else if (source.kind == OPKILN_FROM_PARAM &&
             op->params[source.index].kind == OPKILN_PARAM_INT) {
    opkiln_append(context, "%s is %" PRId64, op->params[source.index].name,
                  size);
  } else if (source.kind == OPKILN_FROM_PARAM &&
             op->params[source.index].kind == OPKILN_PARAM_BOOL) {
    opkiln_append(context, "the axis that %s keeps has size 1",
                  op->params[source.index].name);
  } else {
    opkiln_append(context, "axis %d of ", source.axis);
    opkiln_append_source(unifier, source);
    opkiln_append(context, " has size %" PRId64, size);
  }
}

void opkiln_report_sum(opkiln_unifier *unifier, int32_t sum, int32_t unknown,
                       const char *fault) {
  const opkiln_dimension *dimensions = unifier->op->dimensions;
  opkiln_begin_conflict(unifier, OPKILN_ERROR_SHAPE);
  opkiln_append(unifier->context, "the %s %s",
                dimensions[unknown].is_group ? "rank of" : "size",
                dimensions[unknown].name);
  if (unknown != sum)
    opkiln_append(unifier->context, " in %s", dimensions[sum].name);
  opkiln_append(unifier->context, " would be %s", fault);
  append_reasons(unifier, sum, unknown);
}

void opkiln_report_sum_differs(opkiln_unifier *unifier, int32_t sum,
                               int64_t size) {
  const opkiln_dimension_state *state = &unifier->dimensions[sum];
  opkiln_begin_conflict(unifier, OPKILN_ERROR_SHAPE);
  append_size(unifier, sum, state->sizes[0], state->sources[0]);
  opkiln_append(unifier->context, ", but ");
  append_size(unifier, sum, size, opkiln_source_of(OPKILN_FROM_SUM, sum));
}

void opkiln_report_size(opkiln_unifier *unifier, int32_t dimension, int32_t at,
                        int64_t size, opkiln_source source) {
  const opkiln_dimension_state *state = &unifier->dimensions[dimension];
  opkiln_begin_conflict(unifier, OPKILN_ERROR_SHAPE);
  append_size(unifier, dimension, size, source);
  opkiln_append(unifier->context, ", but ");
  append_size(unifier, dimension, state->sizes[at], state->sources[at]);
  opkiln_append(unifier->context, " and they must be equal");
  opkiln_source sources[] = {source, state->sources[at]};
  for (size_t i = 0; i < 2; ++i)
    if (sources[i].kind == OPKILN_FROM_TENSOR &&
        unifier->op->tensors[sources[i].index].broadcasts) {
      opkiln_append(unifier->context, ", or that of '%s' must be 1",
                    unifier->op->tensors[sources[i].index].name);
      break;
    }
}

static void append_rule(opkiln_unifier *unifier, const int32_t *dimensions,
                        int32_t count) {
  opkiln_append(unifier->context, "[");
  for (int32_t i = 0; i < count; ++i) {
    const opkiln_dimension *named = &unifier->op->dimensions[dimensions[i]];
    opkiln_append(unifier->context, "%s%s%s", i ? ", " : "", named->name,
                  named->is_group ? "..." : "");
  }
  opkiln_append(unifier->context, "]");
}

static void append_what_source_says(opkiln_unifier *unifier, int32_t rank,
                                    opkiln_source source) {
  const opkiln_operator *op = unifier->op;
  opkiln_append_source(unifier, source);
  if (source.kind == OPKILN_FROM_PARAM &&
      op->params[source.index].kind == OPKILN_PARAM_AXIS)
    opkiln_append(
        unifier->context, " is %" PRId64 ", which needs rank %d",
        opkiln_param_value(op, unifier->params, source.index)->integer, rank);
  else
    opkiln_append(unifier->context, " has rank %d", rank);
}

void opkiln_report_rank(opkiln_unifier *unifier, const int32_t *dimensions,
                        int32_t count, int32_t rank, opkiln_source source) {
  opkiln_context *context = unifier->context;
  opkiln_begin_conflict(unifier, OPKILN_ERROR_SHAPE);
  append_what_source_says(unifier, rank, source);
  opkiln_append(context, ", but ");
  append_rule(unifier, dimensions, count);

  opkiln_rank_sum sum = opkiln_sum_ranks(unifier, dimensions, count);
  if (!sum.num_open || sum.known > rank)
    opkiln_append(context, " has rank %d%s", sum.known,
                  sum.num_open ? " or more" : "");
  else
    opkiln_append(context, " repeats a group, so it cannot have that rank");

  const char *separator = ": ";
  for (int32_t i = 0; i < count; ++i) {
    const opkiln_dimension_state *state = &unifier->dimensions[dimensions[i]];
    if (state->rank_source.kind == OPKILN_FROM_RULE)
      continue;
    opkiln_append(context, "%s", separator);
    append_group(unifier, dimensions[i]);
    separator = ", ";
  }
}

void opkiln_report_axis(opkiln_unifier *unifier, int32_t param, int64_t axis,
                        int32_t tensor) {
  const opkiln_operator *op = unifier->op;
  int32_t rank = unifier->operands[tensor].rank;
  opkiln_begin_conflict(unifier, OPKILN_ERROR_SHAPE);
  opkiln_append(unifier->context, "%s is %" PRId64 ", but '%s' has ",
                op->params[param].name, axis, op->tensors[tensor].name);
  if (rank == OPKILN_UNKNOWN)
    opkiln_append(unifier->context, "rank %d at most", OPKILN_MAX_RANK);
  else if (rank == 0)
    opkiln_append(unifier->context, "rank 0, and so no axis");
  else
    opkiln_append(unifier->context, "rank %d, so it must be from %d to %d",
                  rank, -rank, rank - 1);
}

void opkiln_report_high_rank(opkiln_unifier *unifier, int32_t tensor,
                             int32_t rank) {
  opkiln_begin_conflict(unifier, OPKILN_ERROR_SHAPE);
  opkiln_append(unifier->context,
                "'%s' needs rank %d, but the most that a tensor has is %d",
                unifier->op->tensors[tensor].name, rank, OPKILN_MAX_RANK);
}
