/* Refuses a call that would write a byte that something else uses. */
#ifndef OPKILN_RUNTIME_OVERLAP_H
#define OPKILN_RUNTIME_OVERLAP_H

#include "tensors.h"

/* No output may share a byte with itself or with another tensor, but one that
 * is declared in place may be the very same view as its input. */
opkiln_status opkiln_check_outputs(const opkiln_unifier *unifier,
                                   const opkiln_memory *memory);

/* No tensor may share a byte with the workspace's first `bytes`. */
opkiln_status opkiln_check_workspace_apart(const opkiln_unifier *unifier,
                                           const opkiln_memory *memory,
                                           size_t bytes);

#endif /* OPKILN_RUNTIME_OVERLAP_H */
