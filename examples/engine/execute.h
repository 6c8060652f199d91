// Plans a graph's memory, and runs its nodes.
#ifndef ENGINE_EXECUTE_H
#define ENGINE_EXECUTE_H

#include "device.h"
#include "graph.h"
#include "thread_pool.h"

namespace engine {

struct statistics {
  size_t workspace_bytes = 0;
  /// The nodes whose calls have returned with no error.
  size_t nodes_issued = 0;
};

/// Needs complete types. Leaves each result's values in its `bytes`.
void execute(graph &model, device &where, thread_pool &threads, opkiln_rng &rng,
             statistics &counts);

} // namespace engine

#endif // ENGINE_EXECUTE_H
