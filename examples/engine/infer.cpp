#include "infer.h"

#include "print.h"

#include <algorithm>

namespace engine {
namespace {

/// Inference only ever fills gaps, so fewer of them means progress.
int count_gaps(const opkiln_type &type, uint32_t flags) {
  if (flags & OPKILN_INFER_DTYPES)
    return type.dtype == OPKILN_DTYPE_UNKNOWN;
  if (type.rank == OPKILN_UNKNOWN)
    return OPKILN_MAX_RANK + 1;
  return std::count(type.sizes, type.sizes + std::max(type.rank, 0),
                    OPKILN_UNKNOWN);
}

/// Returns whether the node taught the graph anything.
bool refine(const node &step, uint32_t flags) {
  opkiln_context context;
  opkiln_context_init(&context);
  std::vector<opkiln_type> types = types_of(step);
  check(step.op->infer(step.op, &context, types.data(), step.params.values,
                       flags),
        context);
  bool has_learnt = false;
  for (size_t i = 0; i < types.size(); ++i) {
    tensor *each = step.tensors[i];
    if (each && count_gaps(types[i], flags) < count_gaps(each->type, flags)) {
      each->type = types[i];
      has_learnt = true;
    }
  }
  return has_learnt;
}

/// Facts flow both ways, so the sweeps do too.
void reach_fixed_point(graph &model, uint32_t flags) {
  for (bool has_learnt = true; has_learnt;) {
    has_learnt = false;
    for (const node &step : model.nodes)
      has_learnt |= refine(step, flags);
    for (auto step = model.nodes.rbegin(); step != model.nodes.rend(); ++step)
      has_learnt |= refine(*step, flags);
  }
}

} // namespace

void infer(graph &model, opkiln_infer_flag half) {
  reach_fixed_point(model, half);
  // A default must never contradict what another node knows, so each waits
  // until all that follows from the last one has spread.
  for (const node &step : model.nodes)
    if (refine(step, half | OPKILN_INFER_DEFAULTS))
      reach_fixed_point(model, half);

  for (const tensor &each : model.tensors)
    if (count_gaps(each.type, half))
      throw std::runtime_error("the graph leaves '" + each.name + "' at " +
                               format_type(each.type));
}

} // namespace engine
