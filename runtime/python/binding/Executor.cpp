#include "Executor.h"

#include <algorithm>

namespace opkiln::python {

int32_t NumThreads = 0;

Executor &Executor::forThisThread() {
  static thread_local Executor Instance;
  return Instance;
}

void Executor::selectWorkspace(const Launch &Call, size_t Needed) {
  // A program that keeps making streams must not keep a workspace for each.
  constexpr size_t MostWorkspaces = 16;
  Context.workspace = nullptr;
  Context.workspace_size = 0;
  auto Found = std::ranges::find_if(Workspaces, [&](const Workspace &Each) {
    return Each.Where == Call.Where && Each.Stream == Call.Stream;
  });
  if (Found != Workspaces.end() && Found->Bytes.Size >= Needed) {
    Workspaces.splice(Workspaces.begin(), Workspaces, Found);
  } else if (Needed == 0) {
    return;
  } else {
    if (Found != Workspaces.end())
      Workspaces.erase(Found);
    if (Workspaces.size() == MostWorkspaces)
      Workspaces.pop_back();
    Workspaces.emplace_front(Call.Where, Call.Stream, Needed);
  }
  Context.workspace = Workspaces.front().Bytes.Data;
  Context.workspace_size = Workspaces.front().Bytes.Size;
}

opkiln_status Executor::attempt(const Launch &Call) {
  const opkiln_operator &Op = Call.Op;
  Context.num_threads = NumThreads;
  Context.stream = Call.Stream;
  Context.shard = Call.Shard;
  if (!Call.IsLong)
    return Op.call(&Op, &Context, Call.Tensors, Call.Params, Call.Rng);

  // The offsets are claimed under the GIL, so no other thread gets them too.
  opkiln_rng Before = Call.Rng ? *Call.Rng : opkiln_rng{};
  opkiln_rng Own = Before;
  uint64_t Claimed = 0;
  if (__builtin_add_overflow(Before.offset, Op.draw_sites, &Claimed))
    Claimed = Before.offset;
  if (Call.Rng)
    Call.Rng->offset = Claimed;
  opkiln_status Status;
  {
    nb::gil_scoped_release Unlocked;
    Status = Op.call(&Op, &Context, Call.Tensors, Call.Params, &Own);
  }
  // A refused call gives them back, unless another thread has drawn since.
  if (Call.Rng && Call.Rng->seed == Own.seed && Call.Rng->offset == Claimed)
    Call.Rng->offset = Own.offset;
  return Status;
}

void Executor::run(const Launch &Call) {
  if (Call.Where && isCapturing(Call.Op, *Call.Where, Call.Stream))
    raise(PyExc_ValueError,
          "%s: the stream is being captured, but a graph would keep this "
          "call's generator state and workspace; use opkiln.torch",
          Call.Op.name);
  selectWorkspace(Call, 0);
  opkiln_status Status = attempt(Call);
  if (Status == OPKILN_ERROR_WORKSPACE) {
    selectWorkspace(Call, Context.workspace_needed);
    Status = attempt(Call);
  }
  check(Status, Context);
}

} // namespace opkiln::python
