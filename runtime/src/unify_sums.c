/* Sizes such as 2 * n + 1: one linear equation, solved for its one unknown. */
#include "shape_conflicts.h"
#include "solver.h"

static int64_t read_term(const opkiln_unifier *unifier,
                         const opkiln_term *term) {
  const opkiln_dimension_state *state = &unifier->dimensions[term->dimension];
  if (term->axis == OPKILN_TERM_RANK || state->rank == OPKILN_UNKNOWN)
    return state->rank;
  if (term->axis >= state->rank)
    return 1;
  return state->known_sizes >> term->axis & 1 ? state->sizes[term->axis]
                                              : OPKILN_UNKNOWN;
}

/* The unknown is one axis or a rank: no tensor has a sum of a group's sizes. */
static void learn(opkiln_unifier *unifier, int32_t sum, int32_t dimension,
                  int64_t value) {
  opkiln_dimension_state *state = &unifier->dimensions[dimension];
  bool is_rank = state->rank == OPKILN_UNKNOWN;
  if (value < 0 || (is_rank && value > OPKILN_MAX_RANK)) {
    opkiln_report_sum(unifier, sum, dimension,
                      value < 0 ? "negative" : "more than a tensor has");
    return;
  }
  if (is_rank) {
    state->rank = (int32_t)value;
    state->rank_source = unifier->dimensions[sum].sources[0];
  } else {
    state->sizes[0] = value;
    state->sources[0] = opkiln_source_of(OPKILN_FROM_SUM, sum);
    state->known_sizes = 1;
  }
  unifier->progressed |= OPKILN_INFER_SHAPES;
}

void opkiln_unify_sum(opkiln_unifier *unifier, int32_t dimension) {
  if (!(unifier->flags & OPKILN_INFER_SHAPES))
    return;
  const opkiln_dimension *sum = &unifier->op->dimensions[dimension];
  const opkiln_dimension_state *whole = &unifier->dimensions[dimension];
  const opkiln_term *open = NULL;
  int32_t num_unknown = !whole->known_sizes;
  int64_t total = sum->constant;
  bool overflows = false;
  for (int32_t i = 0; i < sum->num_terms; ++i) {
    const opkiln_term *term = &sum->terms[i];
    int64_t value = read_term(unifier, term);
    if (value == OPKILN_UNKNOWN) {
      open = term;
      ++num_unknown;
      continue;
    }
    int64_t part;
    overflows |= __builtin_mul_overflow(term->factor, value, &part);
    overflows |= __builtin_add_overflow(total, part, &total);
  }
  if (num_unknown > 1) {
    unifier->unfinished |= OPKILN_INFER_SHAPES;
    return;
  }

  int32_t unknown = open ? open->dimension : dimension;
  if (open)
    overflows |= __builtin_sub_overflow(whole->sizes[0], total, &total);
  /* The least integer has no quotient by -1. */
  if (overflows || total == INT64_MIN)
    opkiln_report_sum(unifier, dimension, unknown, "beyond 64 bits");
  else if (open && total % open->factor != 0)
    opkiln_report_sum(unifier, dimension, unknown, "a fraction");
  else if (num_unknown)
    learn(unifier, dimension, unknown, open ? total / open->factor : total);
  else if (total != whole->sizes[0])
    opkiln_report_sum_differs(unifier, dimension, total);
}
