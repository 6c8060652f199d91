// One call of an operator, from Python's arguments to its results.
#ifndef OPKILN_PYTHON_CALL_H
#define OPKILN_PYTHON_CALL_H

#include "LastInference.h"

#include <span>

namespace opkiln::python {

struct Options {
  PyObject *Out;
  PyObject *Rng;
  PyObject *Device;
  PyObject *Kind;
  PyObject *Shard;
};

/// What is settled of a call that came through PyTorch's dispatcher.
struct Dispatched {
  nb::handle Kind;
  Device Where;
  /// It lies on the device of the call.
  opkiln_rng *Rng;
};

/// Each object is null where the caller gave nothing.
struct CallArguments {
  std::span<PyObject *const> Inputs;
  std::span<PyObject *const> Params;
  Options Chosen;
  LastInference &Last;
  const Dispatched *Dispatch = nullptr;
};

inline bool isGiven(PyObject *Value) { return Value && Value != Py_None; }

/// For an argument that the dispatcher has matched to a tensor or a number.
inline bool isDispatchedTensor(PyObject *Value) {
  return isGiven(Value) && !PyLong_Check(Value) && !PyFloat_Check(Value) &&
         !PyComplex_Check(Value);
}

nb::object call(const opkiln_operator &Op, const CallArguments &Given,
                Scratch &Lists);

} // namespace opkiln::python

#endif // OPKILN_PYTHON_CALL_H
