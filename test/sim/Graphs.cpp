// The replay of what a stream has captured.
#include "Driver.h"

namespace opkiln::sim {

DRIVER_API Result cuGraphInstantiateWithFlags(Graph **Executable, Graph *Source,
                                              unsigned long long /*Flags*/) {
  *Executable = new Graph(*Source);
  return Success;
}

DRIVER_API Result cuGraphLaunch(Graph *Executable, Stream *Handle) {
  return onStream(Handle, [&](Stream &Queue) {
    for (const Work &Item : *Executable)
      if (Result Failure = enqueue(Queue, Item))
        return Failure;
    return Success;
  });
}

DRIVER_API Result cuGraphDestroy(Graph *Destroyed) {
  delete Destroyed;
  return Success;
}

DRIVER_API Result cuGraphExecDestroy(Graph *Destroyed) {
  return cuGraphDestroy(Destroyed);
}

} // namespace opkiln::sim
