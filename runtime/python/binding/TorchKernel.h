// An operator as a kernel of PyTorch's dispatcher; opkiln/torch registers it.
#ifndef OPKILN_PYTHON_TORCHKERNEL_H
#define OPKILN_PYTHON_TORCHKERNEL_H

#include "Support.h"

namespace opkiln::python {

/// Adds `TorchKernel`.
void bindTorchKernel(nb::module_ &Module);

} // namespace opkiln::python

#endif // OPKILN_PYTHON_TORCHKERNEL_H
