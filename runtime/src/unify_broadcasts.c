/* Inputs that broadcast as in NumPy: their last axes meet the last ones of
 * their dimensions, and a size of 1 says nothing. */
#include "shape_conflicts.h"
#include "solver.h"
#include "unify_size.h"

/* The axes of a tensor's dimensions other than `skipped`, if they are known. */
static int32_t count_axes(const opkiln_unifier *unifier, int32_t tensor,
                          int32_t skipped) {
  const opkiln_tensor *declared = &unifier->op->tensors[tensor];
  int32_t total = 0;
  for (int32_t i = 0; i < declared->num_dimensions; ++i) {
    if (declared->dimensions[i] == skipped)
      continue;
    int32_t rank = unifier->dimensions[declared->dimensions[i]].rank;
    if (rank == OPKILN_UNKNOWN)
      return OPKILN_UNKNOWN;
    total += rank;
  }
  return total;
}

static bool unify_axis(opkiln_unifier *unifier, int32_t dimension, int32_t at,
                       int64_t *size, opkiln_source source) {
  const opkiln_dimension_state *state = &unifier->dimensions[dimension];
  bool must_be_one = state->known_sizes >> at & 1 && state->sizes[at] == 1;
  if (*size == 1 || (*size == OPKILN_UNKNOWN && !must_be_one))
    return true;
  return opkiln_unify_size(unifier, dimension, at, size, source);
}

void opkiln_unify_broadcast(opkiln_unifier *unifier, int32_t tensor) {
  const opkiln_tensor *declared = &unifier->op->tensors[tensor];
  opkiln_operand *operand = &unifier->operands[tensor];
  if (!(unifier->flags & OPKILN_INFER_SHAPES) || opkiln_is_absent(operand))
    return;
  opkiln_source source = opkiln_source_of(OPKILN_FROM_TENSOR, tensor);
  int32_t most = count_axes(unifier, tensor, -1);
  if (most > OPKILN_MAX_RANK) {
    opkiln_report_high_rank(unifier, tensor, most);
    return;
  }
  if (most != OPKILN_UNKNOWN && operand->rank > most) {
    opkiln_report_rank(unifier, declared->dimensions, declared->num_dimensions,
                       operand->rank, source);
    return;
  }
  if (most == 0)
    operand->rank = 0;

  int32_t axis = operand->rank;
  for (int32_t i = declared->num_dimensions - 1; i >= 0; --i) {
    int32_t dimension = declared->dimensions[i];
    const opkiln_dimension_state *state = &unifier->dimensions[dimension];
    /* A group of unknown rank hides the axes before it. */
    if (state->rank == OPKILN_UNKNOWN)
      axis = 0;
    for (int32_t at = state->rank - 1; at >= 0 && axis > 0; --at) {
      source.axis = (uint8_t)--axis;
      if (!unify_axis(unifier, dimension, at, &operand->sizes[axis], source))
        return;
    }
    if (!opkiln_is_complete(state))
      unifier->unfinished |= OPKILN_INFER_SHAPES;
  }
  if (!opkiln_has_known_shape(operand))
    unifier->unfinished |= OPKILN_INFER_SHAPES;
}

static int32_t count_uses(const opkiln_tensor *tensor, int32_t dimension) {
  int32_t uses = 0;
  for (int32_t i = 0; i < tensor->num_dimensions; ++i)
    uses += tensor->dimensions[i] == dimension;
  return uses;
}

/* The rank comes first. The rules then give each size that is not 1, and a
 * second visit gives the rest. */
void opkiln_default_broadcast(opkiln_unifier *unifier, int32_t dimension) {
  opkiln_dimension_state *state = &unifier->dimensions[dimension];
  if (!(unifier->flags & unifier->wants_default & OPKILN_INFER_SHAPES) ||
      opkiln_is_complete(state))
    return;
  bool lacks_rank = state->rank == OPKILN_UNKNOWN;
  int32_t rank = 0;
  opkiln_source source = opkiln_source_of(OPKILN_FROM_DEFAULT, 0);
  for (int32_t i = 0; i < unifier->op->num_inputs; ++i) {
    const opkiln_tensor *declared = &unifier->op->tensors[i];
    const opkiln_operand *operand = &unifier->operands[i];
    int32_t uses = count_uses(declared, dimension);
    if (!declared->broadcasts || !uses || opkiln_is_absent(operand))
      continue;
    int32_t others = count_axes(unifier, i, dimension);
    if (others == OPKILN_UNKNOWN || operand->rank == OPKILN_UNKNOWN ||
        (!lacks_rank && !opkiln_has_known_shape(operand)))
      return;
    int32_t needed = (operand->rank - others + uses - 1) / uses;
    if (needed > rank) {
      rank = needed;
      source = opkiln_source_of(OPKILN_FROM_TENSOR, i);
    }
  }

  unifier->wants_default &= ~(uint32_t)OPKILN_INFER_SHAPES;
  unifier->progressed |= OPKILN_INFER_SHAPES;
  if (lacks_rank) {
    state->rank = rank;
    state->rank_source = source;
    return;
  }
  for (int32_t at = 0; at < state->rank; ++at) {
    int64_t one = 1;
    source = opkiln_source_of(OPKILN_FROM_DEFAULT, 0);
    source.axis = (uint8_t)at;
    if (!(state->known_sizes >> at & 1))
      opkiln_unify_size(unifier, dimension, at, &one, source);
  }
}
