/* The shapes that kernels see where inputs broadcast. */
#include "solver.h"

int32_t opkiln_join_dimensions(const opkiln_unifier *unifier, int32_t tensor,
                               int64_t sizes[OPKILN_MAX_RANK]) {
  const opkiln_tensor *declared = &unifier->op->tensors[tensor];
  int32_t rank = 0;
  for (int32_t i = 0; i < declared->num_dimensions; ++i) {
    const opkiln_dimension_state *state =
        &unifier->dimensions[declared->dimensions[i]];
    for (int32_t at = 0; at < state->rank; ++at)
      sizes[rank++] = state->sizes[at];
  }
  for (int32_t at = 0; at < unifier->row_rank; ++at)
    sizes[rank++] = 1;
  return rank;
}

/* Whether each input has size 1 on this axis from the end, or lacks it. */
static bool is_shared_axis(const opkiln_unifier *unifier, int32_t back) {
  for (int32_t i = 0; i < unifier->op->num_inputs; ++i) {
    const opkiln_operand *operand = &unifier->operands[i];
    if (back < operand->rank && operand->sizes[operand->rank - 1 - back] != 1)
      return false;
  }
  return true;
}

void opkiln_split_rows(opkiln_unifier *unifier) {
  opkiln_dimension_state *row =
      &unifier->dimensions[unifier->op->num_dimensions - 1];
  opkiln_dimension_state *batch = row - 1;
  int32_t moved = 0;
  while (moved < batch->rank && is_shared_axis(unifier, moved))
    ++moved;
  /* An empty batch would leave the inputs unchecked, but empty rows do not. */
  for (int32_t at = 0; at < batch->rank - moved; ++at)
    if (batch->sizes[at] == 0 &&
        is_shared_axis(unifier, batch->rank - 1 - at)) {
      batch->sizes[at] = 1;
      unifier->has_empty_rows = true;
    }
  batch->rank -= moved;
  for (int32_t at = 0; at < moved; ++at)
    row->sizes[at] = batch->sizes[batch->rank + at];
  row->rank = unifier->row_rank = moved;
  row->known_sizes = (1u << moved) - 1;
  batch->known_sizes >>= moved;
}
