// An operator as a built-in function, which is the call that Python makes
// fastest. nanobind's own would first gather the keywords in a dict.
#ifndef OPKILN_PYTHON_OPERATOR_H
#define OPKILN_PYTHON_OPERATOR_H

#include "Support.h"

#include <string>
#include <vector>

namespace opkiln::python {

class Operator {
public:
  explicit Operator(const opkiln_operator &Descriptor);

  /// `Keywords` names the inputs, the parameters, then out, rng, device and
  /// kind, with None for each of those four that the operator lacks. `Self` is
  /// this object, and makes only one function.
  nb::object makeFunction(nb::handle Self, const char *FunctionName,
                          const nb::list &Keywords, const char *Docstring);

private:
  static PyObject *enter(PyObject *Self, PyObject *const *Values,
                         Py_ssize_t NumPositional, PyObject *KeywordNames);
  size_t findKeyword(PyObject *Keyword) const;
  void matchArguments(PyObject *const *Values, Py_ssize_t NumPositional,
                      PyObject *KeywordNames, PyObject **Slots) const;

  const opkiln_operator &Descriptor;
  std::vector<nb::object> Names;
  /// The place in `Names` of each positional argument. Optional inputs are
  /// last.
  std::vector<int32_t> Positions;
  std::string Name;
  std::string Doc;
  PyMethodDef Definition{};
};

} // namespace opkiln::python

#endif // OPKILN_PYTHON_OPERATOR_H
