/* The messages of shape rules that cannot hold. Each one stops the rules. */
#ifndef OPKILN_RUNTIME_SHAPE_CONFLICTS_H
#define OPKILN_RUNTIME_SHAPE_CONFLICTS_H

#include "solver.h"

/* `source` gives `size` where axis `at` of the dimension has another. */
__attribute__((cold)) void opkiln_report_size(opkiln_unifier *unifier,
                                              int32_t dimension, int32_t at,
                                              int64_t size,
                                              opkiln_source source);

/* `source` gives the dimensions `rank` axes in all, which they cannot have. */
__attribute__((cold)) void opkiln_report_rank(opkiln_unifier *unifier,
                                              const int32_t *dimensions,
                                              int32_t count, int32_t rank,
                                              opkiln_source source);

/* A tensor of this rank has no axis `axis`. */
__attribute__((cold)) void opkiln_report_axis(opkiln_unifier *unifier,
                                              int32_t param, int64_t axis,
                                              int32_t tensor);
/* A sum leaves no size for its one `unknown` dimension, which may be itself. */
__attribute__((cold)) void opkiln_report_sum(opkiln_unifier *unifier,
                                             int32_t sum, int32_t unknown,
                                             const char *fault);
/* A sum's terms give `size`, but it is known to have another. */
__attribute__((cold)) void opkiln_report_sum_differs(opkiln_unifier *unifier,
                                                     int32_t sum, int64_t size);
__attribute__((cold)) void
opkiln_report_high_rank(opkiln_unifier *unifier, int32_t tensor, int32_t rank);

#endif /* OPKILN_RUNTIME_SHAPE_CONFLICTS_H */
