// What small calls need of PyTorch, without a frame of Python code. The binding
// is built without PyTorch, so all of it is found at first use.
#ifndef OPKILN_PYTHON_TORCH_H
#define OPKILN_PYTHON_TORCH_H

#include "Support.h"

namespace opkiln::python {

/// Whether autograd has to know of a call on the tensor, or might.
bool concernsAutograd(nb::handle Input);

/// False if the kind's `admit` has to look at it.
bool isOrdinaryTensor(nb::handle Input);

/// Row-major, from PyTorch's allocator.
nb::object makeCPUTensor(const opkiln_type &Type);

} // namespace opkiln::python

#endif // OPKILN_PYTHON_TORCH_H
