/* Where a call's draws lie in the whole random tensor. */
#ifndef OPKILN_RUNTIME_SHARD_H
#define OPKILN_RUNTIME_SHARD_H

#include "frame.h"

/* Checks the context's shard and the number of elements that draw, and places
 * the first output in the whole. */
opkiln_status opkiln_fill_shard(opkiln_frame *frame);

#endif /* OPKILN_RUNTIME_SHARD_H */
