#include "compiler/Tools/Invocation.h"

using namespace llvm;

namespace opkiln {

Invocation::Invocation(const Spec &Operator, const Backend &Runner,
                       Call &Arguments, int32_t Threads)
    : Runner(Runner), Arguments(Arguments), Rng(Arguments.Rng),
      Params(toABI(Operator, Arguments.Params)) {
  opkiln_context_init(&Context);
  Context.num_threads = Threads;
  Context.target = Runner.Name.c_str();
  if (!Arguments.WholeShape.empty()) {
    Shard = {static_cast<int32_t>(Arguments.WholeShape.size()),
             Arguments.WholeShape.data(), Arguments.Origin.data()};
    Context.shard = &Shard;
  }
}

Expected<void *> Invocation::place(MutableArrayRef<char> Bytes) {
  if (Runner.Device == kDLCPU)
    return Bytes.data();
  if (Error E = DeviceMemory::upload(Bytes).moveInto(Copies.emplace_back()))
    return E;
  return Copies.back().getAddress();
}

Error Invocation::addWorkspace() {
  Context.workspace_size = Context.workspace_needed;
  if (Error E = allocateBytes(Context.workspace_size).moveInto(Workspace))
    return E;
  return place(Workspace->getBuffer()).moveInto(Context.workspace);
}

Error Invocation::run() {
  for (HostTensor &Tensor : Arguments.Tensors) {
    Expected<void *> Data = place(Tensor.getBytes());
    if (!Data)
      return Data.takeError();
    Tensors.push_back(Tensor.describe(*Data, Runner.Device));
  }
  append_range(Pointers, make_pointer_range(Tensors));

  repeat();
  if (Status == OPKILN_ERROR_WORKSPACE) {
    if (Error E = addWorkspace())
      return E;
    repeat();
  }

  for (auto [Tensor, Copy] : zip(Arguments.Tensors, Copies))
    if (Error E = Copy.download(Tensor.getBytes()))
      return E;
  return Error::success();
}

Error Invocation::takeFailure() const {
  return Status ? createStringError(getMessage()) : Error::success();
}

} // namespace opkiln
