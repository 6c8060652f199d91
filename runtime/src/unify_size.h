/* The step that every rule about shapes is made of. */
#ifndef OPKILN_RUNTIME_UNIFY_SIZE_H
#define OPKILN_RUNTIME_UNIFY_SIZE_H

#include "errors.h"
#include "shape_conflicts.h"
#include "solver.h"

/* Axis `at` of a dimension has `size`. Returns whether it can. */
static inline bool opkiln_unify_size(opkiln_unifier *unifier, int32_t dimension,
                                     int32_t at, int64_t *size,
                                     opkiln_source source) {
  opkiln_dimension_state *state = &unifier->dimensions[dimension];
  bool is_known = state->known_sizes >> at & 1;
  if (*size == OPKILN_UNKNOWN) {
    if (is_known) {
      *size = state->sizes[at];
      unifier->progressed |= OPKILN_INFER_SHAPES;
    } else {
      unifier->unfinished |= OPKILN_INFER_SHAPES;
    }
  } else if (!is_known) {
    state->sizes[at] = *size;
    state->sources[at] = source;
    state->known_sizes |= 1u << at;
    unifier->progressed |= OPKILN_INFER_SHAPES;
  } else if (OPKILN_UNLIKELY(state->sizes[at] != *size)) {
    opkiln_report_size(unifier, dimension, at, *size, source);
    return false;
  }
  return true;
}

#endif /* OPKILN_RUNTIME_UNIFY_SIZE_H */
