#include "TorchLaunch.h"

#include "Kind.h"

#include <array>

namespace opkiln::python {
namespace {

// From PyTorch's stable C ABI.
using Chunk = void (*)(int64_t Begin, int64_t End, void *Data);
int32_t (*TorchParallelFor)(int64_t Begin, int64_t End, int64_t Grain,
                            Chunk Run, void *Data);
int32_t (*TorchGetNumThreads)(uint32_t *Count);

/// How many blocks of `defer_errors` are open.
int NumDeferrals = 0;
/// Graphs write to its record at each replay, so it is never released. The GIL
/// guards it.
opkiln_context Deferring = {.abi_version = OPKILN_ABI_VERSION};

void runOnTorchThreads(void * /*Host*/, int64_t Count,
                       void (*Task)(void *, int64_t), void *Data) {
  auto RunTasks = [=](int64_t Begin, int64_t End) {
    for (int64_t I = Begin; I < End; ++I)
      Task(Data, I);
  };
  TorchParallelFor(
      0, Count, /*Grain=*/1,
      [](int64_t Begin, int64_t End, void *Tasks) {
        (*static_cast<decltype(RunTasks) *>(Tasks))(Begin, End);
      },
      &RunTasks);
}

opkiln_status attempt(const Launch &Call, opkiln_context &Context,
                      std::span<std::byte> Workspace) {
  uint32_t Threads = 1;
  TorchGetNumThreads(&Threads);
  Context.num_threads = static_cast<int32_t>(Threads);
  Context.parallel_for = runOnTorchThreads;
  Context.stream = Call.Stream;
  Context.workspace = Workspace.data();
  Context.workspace_size = Workspace.size();
  Context.rng_on_device = Call.Where.has_value();
  Context.defer_errors = &Context == &Deferring;
  std::optional<nb::gil_scoped_release> Unlocked;
  if (Call.IsLong && !Context.defer_errors)
    Unlocked.emplace();
  return Call.Op.call(&Call.Op, &Context, Call.Tensors, Call.Params, Call.Rng);
}

void checkErrors() {
  // No call used this stream, CUDA's own for each thread. So the wait is for
  // whole devices, wherever the graphs were replayed.
  Deferring.stream = reinterpret_cast<void *>(2);
  check(opkiln_context_wait(&Deferring), Deferring);
}

} // namespace

void launchInTorch(const Launch &Call, nb::handle Owner) {
  static thread_local OwnedContext Waiting;
  bool Defers = Call.Where && (NumDeferrals > 0 ||
                               isCapturing(Call.Op, *Call.Where, Call.Stream));
  opkiln_context &Context = Defers ? Deferring : Waiting;

  alignas(OPKILN_WORKSPACE_ALIGNMENT) std::array<std::byte, 32768> Small;
  opkiln_status Status = attempt(
      Call, Context, std::span(Small).first(Call.Where ? 0 : Small.size()));
  if (Status == OPKILN_ERROR_WORKSPACE) {
    // The allocator reuses it in stream order, or within a graph's own pool.
    size_t Bytes = Context.workspace_needed;
    Tensor Workspace;
    allocateOfKind(Owner, Workspace,
                   {OPKILN_UINT8, 1, {static_cast<int64_t>(Bytes)}},
                   Call.Where);
    Kind::of(Owner).borrowDirectly(Workspace);
    Status = attempt(Call, Context, {Workspace.data<std::byte>(), Bytes});
  }
  check(Status, Context);
}

void bindTorchLaunch(nb::module_ &Module) {
  Module.def("use_torch_threads", [](uintptr_t ParallelFor, uintptr_t Count) {
    TorchParallelFor =
        reinterpret_cast<decltype(TorchParallelFor)>(ParallelFor);
    TorchGetNumThreads = reinterpret_cast<decltype(TorchGetNumThreads)>(Count);
  });
  Module.def("defer_errors", [](int Change) { NumDeferrals += Change; });
  Module.def("check_errors", checkErrors);
}

} // namespace opkiln::python
