// Inference alone, on types in place of arrays.
#ifndef OPKILN_PYTHON_INFER_H
#define OPKILN_PYTHON_INFER_H

#include "Support.h"

namespace opkiln::python {

/// Adds `infer`.
void bindInfer(nb::module_ &Module);

} // namespace opkiln::python

#endif // OPKILN_PYTHON_INFER_H
