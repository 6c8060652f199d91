// One call of an operator, from Python's arguments to its results.
#ifndef OPKILN_PYTHON_CALL_H
#define OPKILN_PYTHON_CALL_H

#include "Support.h"

#include <memory_resource>
#include <span>

namespace opkiln::python {

/// Each is null where the caller gave nothing.
struct CallArguments {
  std::span<PyObject *const> Inputs;
  std::span<PyObject *const> Params;
  PyObject *Out;
  PyObject *Rng;
  PyObject *Device;
  PyObject *Kind;
};

/// `Scratch` serves the call's lists.
nb::object call(const opkiln_operator &Op, const CallArguments &Given,
                std::pmr::memory_resource &Scratch);

} // namespace opkiln::python

#endif // OPKILN_PYTHON_CALL_H
