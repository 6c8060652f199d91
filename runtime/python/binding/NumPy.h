// NumPy's arrays, through its C API: the path that small calls take.
#ifndef OPKILN_PYTHON_NUMPY_H
#define OPKILN_PYTHON_NUMPY_H

#include "Tensor.h"

namespace opkiln::python {

void importNumPy();

/// False for a subclass.
bool isPlainNumPy(nb::handle Value);

/// An input is copied only if DLPack cannot describe it.
void borrowNumPy(Tensor &Into, Argument Where, bool IsOutput);

void allocateNumPy(Tensor &Into, const opkiln_type &Type);

} // namespace opkiln::python

#endif // OPKILN_PYTHON_NUMPY_H
