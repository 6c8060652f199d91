/* Chooses which of an operator's compiled forms runs. */
#ifndef OPKILN_RUNTIME_DISPATCH_H
#define OPKILN_RUNTIME_DISPATCH_H

#include "solver.h"

/* The variant that serves the dtypes which the unifier found. */
opkiln_status opkiln_pick_variant(const opkiln_unifier *unifier,
                                  int32_t *variant);

/* The best target that this processor runs, or the one that the context names.
 */
opkiln_status opkiln_pick_cpu_target(const opkiln_operator *op,
                                     opkiln_context *context,
                                     const opkiln_target **picked);

/* Whether it is a CUDA target that the context does not rule out. */
bool opkiln_is_cuda_candidate(const opkiln_context *context,
                              const opkiln_target *target);

/* As for the CPU, for a device of this compute capability. */
opkiln_status opkiln_pick_cuda_target(const opkiln_operator *op,
                                      opkiln_context *context,
                                      int32_t capability,
                                      const opkiln_target **picked);

/* Says that nothing runs on `machine`, and lists the targets that there are. */
__attribute__((cold)) opkiln_status opkiln_report_no_target(
    const opkiln_operator *op, opkiln_context *context, const char *machine);

#endif /* OPKILN_RUNTIME_DISPATCH_H */
