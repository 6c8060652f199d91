#include "execute.h"

#include "elements.h"

#include <algorithm>
#include <map>

namespace engine {
namespace {

/// Lends the engine's stream and threads to opkiln.
struct engine_context : opkiln_context {
  engine_context(const device &where, thread_pool &threads) {
    opkiln_context_init(this);
    stream = where.stream();
    defer_errors = true;
    num_threads = threads.count_threads();
    parallel_for_host = &threads;
    parallel_for = [](void *host, int64_t count,
                      thread_pool::task_function task, void *data) {
      static_cast<thread_pool *>(host)->parallel_for(count, task, data);
    };
  }
  engine_context(const engine_context &) = delete;
  ~engine_context() { opkiln_context_release(this); }
};

/// Nodes run in turn and leave nothing in the workspace, so they share one.
size_t plan_workspace(const graph &model, opkiln_context &context,
                      DLDeviceType device_type) {
  size_t most = 0;
  for (const node &step : model.nodes) {
    size_t bytes = 0;
    check(step.op->workspace_size(step.op, &context, types_of(step).data(),
                                  step.params.values, device_type, &bytes),
          context);
    most = std::max(most, bytes);
  }
  return most;
}

DLTensor place(tensor &each, device &where) {
  if (each.is_count)
    return opkiln_count(each.type.sizes);
  DLTensor view = {where.allocate(count_bytes(each.type)),
                   where.describe(),
                   each.type.rank,
                   opkiln_dtype_to_dlpack(each.type.dtype),
                   each.type.sizes,
                   /*strides=*/nullptr,
                   /*byte_offset=*/0};
  if (!each.bytes.empty())
    where.upload(view.data, each.bytes.data(), each.bytes.size());
  return view;
}

} // namespace

void execute(graph &model, device &where, thread_pool &threads, opkiln_rng &rng,
             statistics &counts) {
  engine_context context(where, threads);
  context.workspace_size = counts.workspace_bytes =
      plan_workspace(model, context, where.describe().device_type);
  context.workspace = where.allocate(context.workspace_size);
  std::map<const tensor *, DLTensor> views;
  for (tensor &each : model.tensors)
    views[&each] = place(each, where);

  for (const node &step : model.nodes) {
    std::vector<const DLTensor *> tensors;
    for (const tensor *each : step.tensors)
      tensors.push_back(each ? &views[each] : nullptr);
    check(step.op->call(step.op, &context, tensors.data(), step.params.values,
                        &rng),
          context);
    ++counts.nodes_issued;
  }
  // On a GPU, this is the graph's one wait, and gives its earliest error.
  check(opkiln_context_wait(&context), context);

  for (tensor *result : model.results) {
    result->bytes.resize(count_bytes(result->type));
    if (!result->bytes.empty())
      where.download(result->bytes.data(), views[result].data,
                     result->bytes.size());
  }
}

} // namespace engine
