// An operator as a Python function.
#ifndef OPKILN_PYTHON_OPERATOR_H
#define OPKILN_PYTHON_OPERATOR_H

#include "BuiltIn.h"
#include "Call.h"

#include <vector>

namespace opkiln::python {

class Operator {
public:
  /// `Keywords` names the inputs, the parameters and the members of `Options`,
  /// with None for each that the function lacks. `Positions` has the place
  /// among those of each positional argument.
  Operator(const opkiln_operator &Descriptor, const nb::list &Keywords,
           std::vector<int32_t> Positions);

  /// `Self` is this object, and makes only one function.
  nb::object makeFunction(nb::handle Self, const char *Name, const char *Doc);

  const opkiln_operator &Descriptor;

protected:
  CallArguments matchArguments(Values Given, Scratch &Lists);

private:
  nb::object enter(Values Given, Scratch &Lists);
  size_t findKeyword(PyObject *Keyword) const;

  std::vector<nb::object> Names;
  std::vector<int32_t> Positions;
  LastInference Last;
  BuiltIn Function;
};

} // namespace opkiln::python

#endif // OPKILN_PYTHON_OPERATOR_H
