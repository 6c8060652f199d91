// Built-in functions, which are the calls that Python makes fastest. nanobind's
// own would first gather the keywords in a dict.
#ifndef OPKILN_PYTHON_BUILTIN_H
#define OPKILN_PYTHON_BUILTIN_H

#include "Scratch.h"
#include "Support.h"

#include <span>
#include <string>

namespace opkiln::python {

/// The arguments of a built-in function.
struct Values {
  std::span<PyObject *const> Positional;
  /// A tuple, or null. The keywords' values follow the positional ones.
  PyObject *Keywords;

  size_t numKeywords() const {
    return Keywords ? PyTuple_GET_SIZE(Keywords) : 0;
  }
  PyObject *getKeyword(size_t I) const { return PyTuple_GET_ITEM(Keywords, I); }
  PyObject *getKeywordValue(size_t I) const {
    return Positional.data()[Positional.size() + I];
  }
};

/// What Python needs of a function for as long as that lives.
class BuiltIn {
public:
  /// The function calls `Self.*Body`, with memory for the call's lists. `Self`
  /// is an `Owner` that holds this object, and has a `Descriptor`.
  template <typename Owner, nb::object (Owner::*Body)(Values, Scratch &)>
  nb::object make(nb::handle Self, const char *FunctionName,
                  const char *Docstring) {
    Name = FunctionName;
    Doc = Docstring;
    // Python casts it back, as the flags say.
    auto *Entry = reinterpret_cast<PyCFunction>(
        reinterpret_cast<void (*)()>(enter<Owner, Body>));
    Definition = {Name.c_str(), Entry, METH_FASTCALL | METH_KEYWORDS,
                  Doc.c_str()};
    return own(PyCFunction_New(&Definition, Self.ptr()));
  }

private:
  template <typename Owner, auto Body>
  static PyObject *enter(PyObject *Self, PyObject *const *Given,
                         Py_ssize_t NumPositional, PyObject *Keywords) {
    Owner &This = *nb::inst_ptr<Owner>(Self);
    Scratch Lists;
    try {
      Values All{{Given, static_cast<size_t>(NumPositional)}, Keywords};
      return (This.*Body)(All, Lists).release().ptr();
    } catch (nb::python_error &Error) {
      Error.restore();
    } catch (const std::bad_alloc &) {
      PyErr_NoMemory();
    } catch (const std::exception &Error) {
      PyErr_Format(PyExc_TypeError,
                   "%s: an argument gave a value of the wrong type: %s",
                   This.Descriptor.name, Error.what());
    }
    return nullptr;
  }

  std::string Name;
  std::string Doc;
  PyMethodDef Definition{};
};

} // namespace opkiln::python

#endif // OPKILN_PYTHON_BUILTIN_H
