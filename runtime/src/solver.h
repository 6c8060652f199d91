/* Runs an operator's rules to a fixed point, for inference and calls alike. */
#ifndef OPKILN_RUNTIME_SOLVER_H
#define OPKILN_RUNTIME_SOLVER_H

#include "opkiln/plan.h"
#include "opkiln/unify.h"

/* A tensor's type. Only what is unknown in it is ever written. */
typedef struct opkiln_operand {
  opkiln_dtype dtype;
  int32_t rank;
  int64_t *sizes;
} opkiln_operand;

static inline bool opkiln_is_absent(const opkiln_operand *operand) {
  return operand->rank == OPKILN_ABSENT;
}

static inline bool opkiln_has_known_shape(const opkiln_operand *operand) {
  for (int32_t axis = 0; axis < operand->rank; ++axis)
    if (operand->sizes[axis] == OPKILN_UNKNOWN)
      return false;
  return operand->rank != OPKILN_UNKNOWN;
}

typedef enum opkiln_source_kind {
  OPKILN_FROM_RULE,
  OPKILN_FROM_TENSOR,
  OPKILN_FROM_PARAM,
  OPKILN_FROM_DEFAULT,
  /* The other sizes of a sum; the index is the sum's dimension. */
  OPKILN_FROM_SUM,
} opkiln_source_kind;

/* Who said so; a conflict names both sources. */
typedef struct opkiln_source {
  uint8_t kind;
  uint8_t axis;
  uint16_t index;
} opkiln_source;

/* What is known of a dimension. */
typedef struct opkiln_dimension_state {
  int32_t rank;
  opkiln_source rank_source;
  /* Bit k is set once sizes[k] and sources[k] hold something. */
  uint32_t known_sizes;
  int64_t sizes[OPKILN_MAX_RANK];
  opkiln_source sources[OPKILN_MAX_RANK];
} opkiln_dimension_state;

static inline bool opkiln_is_complete(const opkiln_dimension_state *state) {
  return state->rank != OPKILN_UNKNOWN &&
         state->known_sizes == (1u << state->rank) - 1;
}

typedef struct opkiln_variable_state {
  opkiln_dtype dtype;
  opkiln_source source;
} opkiln_variable_state;

struct opkiln_unifier {
  const opkiln_operator *op;
  opkiln_context *context;
  const opkiln_value *params;
  opkiln_operand *operands;
  opkiln_dimension_state *dimensions;
  opkiln_variable_state *variables;
  opkiln_status status;
  /* Conflicts say so, since they need not be the fault of one argument. */
  bool is_inference;
  /* Some shape or dtype parameter is left to the other rules. */
  bool has_left_out;
  /* The axes that opkiln_split_rows has moved. */
  int32_t row_rank;
  /* It has moved the emptiness of another axis into the row as well. */
  bool has_empty_rows;

  /* Shapes and dtypes never inform each other, so each stops on its own. The
   * rest are unions of OPKILN_INFER_SHAPES and OPKILN_INFER_DTYPES. */

  /* The rules that still run; none after a conflict. */
  uint32_t flags;
  /* In this round, some rule learnt something; some rule lacked something. */
  uint32_t progressed;
  uint32_t unfinished;
  /* The rules are spent, so the first default that applies may. */
  uint32_t wants_default;
};

static inline int32_t opkiln_num_tensors(const opkiln_operator *op) {
  return op->num_inputs + op->num_outputs;
}

static inline const opkiln_value *opkiln_param_value(const opkiln_operator *op,
                                                     const opkiln_value *params,
                                                     int32_t index) {
  return params ? &params[index] : &op->params[index].default_value;
}

/* The ranks of some dimensions, as far as they are known. */
typedef struct opkiln_rank_sum {
  int32_t known;
  /* How often a group of unknown rank occurs, and the last such group. */
  int32_t num_open;
  int32_t open_group;
  bool has_several_open_groups;
} opkiln_rank_sum;

opkiln_rank_sum opkiln_sum_ranks(const opkiln_unifier *unifier,
                                 const int32_t *dimensions, int32_t count);

/* Declares `unifier` and its storage, on the stack. The operands are left for
 * the caller to fill. An array's length may not be 0. */
#define OPKILN_DECLARE_UNIFIER(op_, context_, params_)                         \
  opkiln_operand operand_storage[opkiln_num_tensors(op_) + 1];                 \
  opkiln_dimension_state dimension_storage[(op_)->num_dimensions + 1];         \
  opkiln_variable_state variable_storage[(op_)->num_type_variables + 1];       \
  opkiln_unifier unifier = {.op = (op_),                                       \
                            .context = (context_),                             \
                            .params = (params_),                               \
                            .operands = operand_storage,                       \
                            .dimensions = dimension_storage,                   \
                            .variables = variable_storage}

/* Gives OPKILN_OK, a conflict, or OPKILN_INCOMPLETE if a rule still lacks
 * something. */
opkiln_status opkiln_solve(opkiln_unifier *unifier, uint32_t flags);

/* Solves with defaults, where anything left unknown is an error. */
opkiln_status opkiln_solve_fully(opkiln_unifier *unifier);

/* Writes the shape that a tensor broadcasts to, and returns its rank. Needs
 * complete dimensions. The axes of a row come last, with size 1. */
int32_t opkiln_join_dimensions(const opkiln_unifier *unifier, int32_t tensor,
                               int64_t sizes[OPKILN_MAX_RANK]);

/* Gives the last dimension, which `is_row`, its axes. A kernel then reads the
 * inputs, and works on them, once for each row. Needs complete dimensions. */
void opkiln_split_rows(opkiln_unifier *unifier);

/* Stops the rules and starts a message, which the caller continues. */
__attribute__((cold)) void opkiln_begin_conflict(opkiln_unifier *unifier,
                                                 opkiln_status status);
/* "'a'", "parameter 'shape'" and the like. */
void opkiln_append_source(opkiln_unifier *unifier, opkiln_source source);

static inline opkiln_source opkiln_source_of(opkiln_source_kind kind,
                                             int32_t index) {
  return (opkiln_source){.kind = (uint8_t)kind, .index = (uint16_t)index};
}

#endif /* OPKILN_RUNTIME_SOLVER_H */
