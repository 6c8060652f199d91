#include "arguments.h"
#include "errors.h"
#include "shape_conflicts.h"
#include "sizes.h"
#include "solver.h"
#include "unify_size.h"

#include <inttypes.h>

/* As unify_rank, where groups of unknown rank occur more than once. */
__attribute__((noinline)) static bool share_rank(opkiln_unifier *unifier,
                                                 const int32_t *dimensions,
                                                 int32_t count, int32_t rank,
                                                 opkiln_source source) {
  opkiln_rank_sum sum = opkiln_sum_ranks(unifier, dimensions, count);
  int32_t left = rank - sum.known;
  if (left > 0 && sum.has_several_open_groups) {
    unifier->unfinished |= OPKILN_INFER_SHAPES;
    return true;
  }
  if (left < 0 || left % sum.num_open != 0) {
    opkiln_report_rank(unifier, dimensions, count, rank, source);
    return false;
  }
  int32_t share = left / sum.num_open;
  for (int32_t i = 0; i < count; ++i) {
    opkiln_dimension_state *state = &unifier->dimensions[dimensions[i]];
    if (state->rank == OPKILN_UNKNOWN) {
      state->rank = share;
      state->rank_source = source;
    }
  }
  unifier->progressed |= OPKILN_INFER_SHAPES;
  return true;
}

/* The dimensions have `rank` axes in all. Returns whether they can. */
OPKILN_INLINE bool unify_rank(opkiln_unifier *unifier,
                              const int32_t *dimensions, int32_t count,
                              int32_t rank, opkiln_source source) {
  opkiln_dimension_state *open = NULL;
  int32_t left = rank;
  for (int32_t i = 0; i < count; ++i) {
    opkiln_dimension_state *state = &unifier->dimensions[dimensions[i]];
    if (state->rank != OPKILN_UNKNOWN)
      left -= state->rank;
    else if (OPKILN_UNLIKELY(open))
      return share_rank(unifier, dimensions, count, rank, source);
    else
      open = state;
  }
  if (OPKILN_UNLIKELY(open ? left < 0 : left != 0)) {
    opkiln_report_rank(unifier, dimensions, count, rank, source);
    return false;
  }
  if (open) {
    open->rank = left;
    open->rank_source = source;
    unifier->progressed |= OPKILN_INFER_SHAPES;
  }
  return true;
}

/* A dimension of known rank covers the axes of `sizes` from `first` on. */
OPKILN_INLINE bool unify_sizes(opkiln_unifier *unifier, int32_t dimension,
                               int64_t *sizes, int32_t first,
                               opkiln_source source) {
  opkiln_dimension_state *state = &unifier->dimensions[dimension];
  for (int32_t at = 0; at < state->rank; ++at) {
    source.axis = (uint8_t)(first + at);
    if (!opkiln_unify_size(unifier, dimension, at, &sizes[first + at], source))
      return false;
  }
  return true;
}

/* Groups of unknown rank hide only the axes between them. */
__attribute__((noinline)) static void
unify_last_sizes(opkiln_unifier *unifier, const int32_t *dimensions,
                 int32_t count, int64_t *sizes, int32_t end,
                 opkiln_source source) {
  for (int32_t i = count - 1; i >= 0; --i) {
    int32_t rank = unifier->dimensions[dimensions[i]].rank;
    end -= rank;
    if (rank == OPKILN_UNKNOWN ||
        !unify_sizes(unifier, dimensions[i], sizes, end, source))
      return;
  }
}

OPKILN_INLINE void unify_all_sizes(opkiln_unifier *unifier,
                                   const int32_t *dimensions, int32_t count,
                                   int64_t *sizes, int32_t whole_rank,
                                   opkiln_source source) {
  for (int32_t i = 0, first = 0; i < count; ++i) {
    int32_t rank = unifier->dimensions[dimensions[i]].rank;
    if (rank == 0)
      continue;
    if (OPKILN_UNLIKELY(rank == OPKILN_UNKNOWN)) {
      unify_last_sizes(unifier, dimensions, count, sizes, whole_rank, source);
      return;
    }
    if (!unify_sizes(unifier, dimensions[i], sizes, first, source))
      return;
    first += rank;
  }
}

/* Gives a tensor of unknown rank that of its dimensions, if they have one. */
__attribute__((noinline)) static bool learn_rank(opkiln_unifier *unifier,
                                                 int32_t tensor,
                                                 const int32_t *dimensions,
                                                 int32_t count) {
  opkiln_rank_sum sum = opkiln_sum_ranks(unifier, dimensions, count);
  if (sum.known > OPKILN_MAX_RANK) {
    opkiln_report_high_rank(unifier, tensor, sum.known);
    return false;
  }
  if (sum.num_open) {
    unifier->unfinished |= OPKILN_INFER_SHAPES;
    return false;
  }
  opkiln_operand *operand = &unifier->operands[tensor];
  operand->rank = sum.known;
  for (int32_t axis = 0; axis < operand->rank; ++axis)
    operand->sizes[axis] = OPKILN_UNKNOWN;
  unifier->progressed |= OPKILN_INFER_SHAPES;
  return true;
}

void opkiln_unify_shape(opkiln_unifier *unifier, int32_t tensor,
                        const int32_t *dimensions, int32_t count) {
  opkiln_operand *operand = &unifier->operands[tensor];
  if (!(unifier->flags & OPKILN_INFER_SHAPES) || opkiln_is_absent(operand))
    return;
  opkiln_source source = opkiln_source_of(OPKILN_FROM_TENSOR, tensor);
  bool has_rank =
      OPKILN_UNLIKELY(operand->rank == OPKILN_UNKNOWN)
          ? learn_rank(unifier, tensor, dimensions, count)
          : unify_rank(unifier, dimensions, count, operand->rank, source);
  if (has_rank)
    unify_all_sizes(unifier, dimensions, count, operand->sizes, operand->rank,
                    source);
}

void opkiln_unify_shape_param(opkiln_unifier *unifier, int32_t param,
                              int32_t group) {
  if (!(unifier->flags & OPKILN_INFER_SHAPES))
    return;
  const opkiln_operator *op = unifier->op;
  opkiln_shape shape = opkiln_param_value(op, unifier->params, param)->shape;
  if (shape.rank == OPKILN_UNKNOWN) {
    unifier->has_left_out = true;
    return;
  }
  opkiln_source source = opkiln_source_of(OPKILN_FROM_PARAM, param);
  int64_t elements;
  if (OPKILN_UNLIKELY(!opkiln_count_elements(shape, &elements))) {
    opkiln_begin_conflict(unifier, OPKILN_ERROR_SHAPE);
    opkiln_append_source(unifier, source);
    opkiln_append_shape_fault(unifier->context, shape);
    return;
  }
  int32_t tensor = op->params[param].tensor;
  const int32_t *dimensions =
      tensor < 0 ? &group : op->tensors[tensor].dimensions;
  int32_t count = tensor < 0 ? 1 : op->tensors[tensor].num_dimensions;
  /* No size is unknown, so none is written. */
  if (unify_rank(unifier, dimensions, count, shape.rank, source))
    unify_all_sizes(unifier, dimensions, count, (int64_t *)shape.sizes,
                    shape.rank, source);
}

/* Whether a rule about shapes can run on the value of a parameter. */
static bool can_read(opkiln_unifier *unifier, int32_t param) {
  if (!(unifier->flags & OPKILN_INFER_SHAPES))
    return false;
  if (!OPKILN_UNLIKELY(opkiln_lacks_param(unifier, param)))
    return true;
  unifier->status = opkiln_report_not_given(unifier, param);
  unifier->flags = 0;
  return false;
}

void opkiln_unify_keep_param(opkiln_unifier *unifier, int32_t param,
                             int32_t group) {
  if (!can_read(unifier, param))
    return;
  bool keeps = opkiln_param_value(unifier->op, unifier->params, param)->integer;
  opkiln_source source = opkiln_source_of(OPKILN_FROM_PARAM, param);
  int64_t one = 1;
  if (unify_rank(unifier, &group, 1, keeps, source))
    unify_sizes(unifier, group, &one, 0, source);
}

void opkiln_unify_size_param(opkiln_unifier *unifier, int32_t param,
                             int32_t dimension) {
  if (!can_read(unifier, param))
    return;
  const opkiln_operator *op = unifier->op;
  int64_t size = opkiln_param_value(op, unifier->params, param)->integer;
  if (OPKILN_UNLIKELY(size < 0)) {
    opkiln_begin_conflict(unifier, OPKILN_ERROR_SHAPE);
    opkiln_append(unifier->context,
                  "%s is %" PRId64 ", but a size is at least 0",
                  op->params[param].name, size);
    return;
  }
  unify_sizes(unifier, dimension, &size, 0,
              opkiln_source_of(OPKILN_FROM_PARAM, param));
}

void opkiln_unify_axis(opkiln_unifier *unifier, int32_t param, int32_t tensor,
                       const int32_t *dimensions, int32_t count, int32_t at) {
  if (!can_read(unifier, param))
    return;
  int64_t axis =
      opkiln_param_value(unifier->op, unifier->params, param)->integer;
  int32_t rank = unifier->operands[tensor].rank;
  int32_t limit = rank == OPKILN_UNKNOWN ? OPKILN_MAX_RANK : rank;
  if (OPKILN_UNLIKELY(axis < -limit || axis >= limit)) {
    opkiln_report_axis(unifier, param, axis, tensor);
    return;
  }

  opkiln_source source = opkiln_source_of(OPKILN_FROM_PARAM, param);
  if (axis >= 0)
    unify_rank(unifier, dimensions, at, (int32_t)axis, source);
  else
    unify_rank(unifier, dimensions + at + 1, count - at - 1,
               (int32_t)(-axis - 1), source);
}

void opkiln_default_group(opkiln_unifier *unifier, int32_t group,
                          const int64_t *sizes, int32_t rank) {
  opkiln_dimension_state *state = &unifier->dimensions[group];
  if (!(unifier->flags & unifier->wants_default & OPKILN_INFER_SHAPES) ||
      opkiln_is_complete(state))
    return;
  /* A default that disagrees with what is known does not apply. */
  if (state->rank != OPKILN_UNKNOWN && state->rank != rank)
    return;
  for (int32_t at = 0; at < rank; ++at)
    if (state->known_sizes >> at & 1 && state->sizes[at] != sizes[at])
      return;
  unifier->wants_default &= ~(uint32_t)OPKILN_INFER_SHAPES;
  opkiln_source source = opkiln_source_of(OPKILN_FROM_DEFAULT, 0);
  unify_rank(unifier, &group, 1, rank, source);
  unify_sizes(unifier, group, (int64_t *)sizes, 0, source);
}
