// Completes the types of a graph's tensors.
#ifndef ENGINE_INFER_H
#define ENGINE_INFER_H

#include "graph.h"

namespace engine {

/// `half` is OPKILN_INFER_SHAPES or OPKILN_INFER_DTYPES; neither needs the
/// other. Throws at a conflict, or if something stays unknown.
void infer(graph &model, opkiln_infer_flag half);

} // namespace engine

#endif // ENGINE_INFER_H
