// One call through the C ABI, with its tensors on the back end's device.
#ifndef OPKILN_COMPILER_TOOLS_INVOCATION_H
#define OPKILN_COMPILER_TOOLS_INVOCATION_H

#include "compiler/Tools/Backend.h"
#include "compiler/Tools/DeviceMemory.h"

namespace opkiln {

class Invocation {
public:
  /// All three must outlive it.
  Invocation(const Spec &Operator, const Backend &Runner, Call &Arguments,
             int32_t Threads);
  Invocation(const Invocation &) = delete;
  ~Invocation() { opkiln_context_release(&Context); }

  /// Places the tensors and a workspace, calls, and fetches the outputs. An
  /// error is the machine's; the operator's own is told by `getStatus`.
  llvm::Error run();
  /// After `run`: only the call, with the random state that the last one left.
  void repeat() {
    Status = Runner.Descriptor->call(Runner.Descriptor.get(), &Context,
                                     Pointers.data(), Params.data(), &Rng);
  }

  opkiln_status getStatus() const { return Status; }
  /// Empty if the last call succeeded.
  llvm::StringRef getMessage() const { return Status ? Context.error : ""; }
  llvm::Error takeFailure() const;
  opkiln_rng getRng() const { return Rng; }
  size_t getWorkspaceSize() const { return Context.workspace_size; }

private:
  /// Gives the address of the bytes on the back end's device.
  llvm::Expected<void *> place(llvm::MutableArrayRef<char> Bytes);
  llvm::Error addWorkspace();

  const Spec &Operator;
  const Backend &Runner;
  Call &Arguments;
  opkiln_context Context;
  opkiln_shard Shard = {};
  opkiln_rng Rng;
  opkiln_status Status = OPKILN_OK;
  std::vector<opkiln_value> Params;
  std::vector<DLTensor> Tensors;
  std::vector<const DLTensor *> Pointers;
  std::unique_ptr<llvm::WritableMemoryBuffer> Workspace;
  /// The tensors, then the workspace.
  std::vector<DeviceMemory> Copies;
};

} // namespace opkiln

#endif // OPKILN_COMPILER_TOOLS_INVOCATION_H
