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

#endif /* OPKILN_RUNTIME_SHAPE_CONFLICTS_H */
