#include "compiler/Tools/Invocation.h"

using namespace llvm;

namespace opkiln {

Invocation::Invocation(const Spec &Operator, const Backend &Runner,
                       Call &Arguments, int32_t Threads)
    : Operator(Operator), Runner(Runner), Arguments(Arguments),
      Rng(Arguments.Rng), Params(toABI(Operator, Arguments.Params)) {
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
  Tensors.reserve(Operator.Tensors.size());
  for (auto [Declared, Tensor] :
       zip_equal(Operator.Tensors, Arguments.Tensors)) {
    Expected<void *> Data = place(Tensor.getBytes());
    if (!Data)
      return Data.takeError();
    bool IsScalar = Declared.Role == OPKILN_TENSOR_OR_SCALAR &&
                    Tensor.getShape().empty() &&
                    std::cmp_equal(Declared.Partner, +Tensor.getDType());
    Tensors.push_back(IsScalar
                          ? Tensor.describe(Tensor.getBytes().data(), kDLCPU)
                          : Tensor.describe(*Data, Runner.Device));
    Pointers.push_back(Tensor.isAbsent() ? nullptr : &Tensors.back());
    if (Arguments.IsInPlace && Declared.Role == OPKILN_TENSOR_IN_PLACE)
      Pointers[Declared.Partner] = Pointers.back();
  }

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
