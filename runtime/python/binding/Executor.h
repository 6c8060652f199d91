// What a call needs besides its arguments: a context, a workspace, a generator.
#ifndef OPKILN_PYTHON_EXECUTOR_H
#define OPKILN_PYTHON_EXECUTOR_H

#include "Memory.h"

#include <list>

namespace opkiln::python {

/// As in opkiln_context. The GIL guards it.
extern int32_t NumThreads;

struct Launch {
  const opkiln_operator &Op;
  const DLTensor *const *Tensors;
  const opkiln_value *Params;
  /// Null if the operator draws nothing. Threads may share it.
  opkiln_rng *Rng;
  Device Where;
  void *Stream;
  /// Long enough to repay releasing the GIL.
  bool IsLong;
  const opkiln_shard *Shard = nullptr;
};

struct OwnedContext : opkiln_context {
  OwnedContext() { opkiln_context_init(this); }
  OwnedContext(const OwnedContext &) = delete;
  OwnedContext &operator=(const OwnedContext &) = delete;
  ~OwnedContext() { opkiln_context_release(this); }
};

class Executor {
public:
  static Executor &forThisThread();

  void run(const Launch &Call);

private:
  struct Workspace {
    Workspace(Device Where, void *Stream, size_t Size)
        : Where(Where), Stream(Stream), Bytes(Where, Size) {}

    Device Where;
    void *Stream;
    Memory Bytes;
  };

  void selectWorkspace(const Launch &Call, size_t Needed);
  opkiln_status attempt(const Launch &Call);

  OwnedContext Context;
  /// The one used last comes first.
  std::list<Workspace> Workspaces;
};

} // namespace opkiln::python

#endif // OPKILN_PYTHON_EXECUTOR_H
