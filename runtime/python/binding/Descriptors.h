// Shows the descriptors of a generated library to Python.
#ifndef OPKILN_PYTHON_DESCRIPTORS_H
#define OPKILN_PYTHON_DESCRIPTORS_H

#include "Support.h"

namespace opkiln::python {

/// Adds `load_library` and the read-only classes of what it returns.
void bindDescriptors(nb::module_ &Module);

} // namespace opkiln::python

#endif // OPKILN_PYTHON_DESCRIPTORS_H
