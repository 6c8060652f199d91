// Runs a call on PyTorch's threads, with a workspace from its allocator.
#ifndef OPKILN_PYTHON_TORCHLAUNCH_H
#define OPKILN_PYTHON_TORCHLAUNCH_H

#include "Executor.h"

namespace opkiln::python {

/// `Owner` is the kind that allocates. On CUDA, the generator's state is in
/// device memory, and a call under capture defers its errors.
void launchInTorch(const Launch &Call, nb::handle Owner);

/// Adds `use_torch_threads`, `defer_errors` and `check_errors`.
void bindTorchLaunch(nb::module_ &Module);

} // namespace opkiln::python

#endif // OPKILN_PYTHON_TORCHLAUNCH_H
