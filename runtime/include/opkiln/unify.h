/* The primitives that generated inference functions call. Arguments are
 * positions in the descriptor's lists. Each primitive refines both of its sides
 * and does nothing after a conflict. The runtime repeats an operator's rules
 * until they teach it nothing, so their order affects speed alone. */
#ifndef OPKILN_UNIFY_H
#define OPKILN_UNIFY_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct opkiln_unifier opkiln_unifier;

/* A tensor's dtype is a type variable. */
void opkiln_unify_dtype(opkiln_unifier *unifier, int32_t tensor,
                        int32_t variable);
/* A dtype parameter, where given, is a type variable. */
void opkiln_unify_dtype_param(opkiln_unifier *unifier, int32_t param,
                              int32_t variable);
/* A tensor's shape is the given dimensions, joined. */
void opkiln_unify_shape(opkiln_unifier *unifier, int32_t tensor,
                        const int32_t *dimensions, int32_t count);
/* A tensor's shape broadcasts to its dimensions, joined. */
void opkiln_unify_broadcast(opkiln_unifier *unifier, int32_t tensor);
/* A bool parameter says whether a group is one axis of size 1, or none. */
void opkiln_unify_keep_param(opkiln_unifier *unifier, int32_t param,
                             int32_t group);
/* A shape parameter, where given, is a group. */
void opkiln_unify_shape_param(opkiln_unifier *unifier, int32_t param,
                              int32_t group);
/* An int parameter is the size of one axis. */
void opkiln_unify_size_param(opkiln_unifier *unifier, int32_t param,
                             int32_t dimension);
/* A dimension is the sum that the descriptor gives for it. */
void opkiln_unify_sum(opkiln_unifier *unifier, int32_t dimension);
/* An axis parameter is the place of `dimensions[at]` in a tensor's shape. */
void opkiln_unify_axis(opkiln_unifier *unifier, int32_t param, int32_t tensor,
                       const int32_t *dimensions, int32_t count, int32_t at);
/* These act only on what is still unknown when the other rules are spent. */
void opkiln_default_dtype(opkiln_unifier *unifier, int32_t variable,
                          int32_t dtype);
/* The least sizes that the inputs which broadcast to a dimension allow. */
void opkiln_default_broadcast(opkiln_unifier *unifier, int32_t dimension);
void opkiln_default_group(opkiln_unifier *unifier, int32_t group,
                          const int64_t *sizes, int32_t rank);

#ifdef __cplusplus
}
#endif

#endif /* OPKILN_UNIFY_H */
