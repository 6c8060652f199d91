// What every part of the binding needs: errors, and the package's Python half.
#ifndef OPKILN_PYTHON_SUPPORT_H
#define OPKILN_PYTHON_SUPPORT_H

#include "opkiln/opkiln.h"

#include <nanobind/nanobind.h>

#include <span>

namespace opkiln::python {

namespace nb = nanobind;

/// An argument, as messages name it.
struct Argument {
  const char *Operator;
  const char *Name;
};

/// Takes the formats of PyUnicode_FromFormat.
template <typename... Values>
[[noreturn]] void raise(PyObject *Type, const char *Format, Values... Shown) {
  PyErr_Format(Type, Format, Shown...);
  throw nb::python_error();
}

/// Raises the status's exception, with the context's text.
[[noreturn]] void raise(opkiln_status Status, const opkiln_context &Context);

inline void check(opkiln_status Status, const opkiln_context &Context) {
  if (Status != OPKILN_OK)
    raise(Status, Context);
}

/// Owns the result of a C API call, or raises its error.
inline nb::object own(PyObject *Result) {
  if (!Result)
    throw nb::python_error();
  return nb::steal(Result);
}

inline nb::object toTuple(std::span<const int64_t> Integers) {
  nb::object Tuple = own(PyTuple_New(std::ssize(Integers)));
  for (size_t I = 0; I < Integers.size(); ++I)
    PyTuple_SET_ITEM(Tuple.ptr(), I,
                     own(PyLong_FromLongLong(Integers[I])).release().ptr());
  return Tuple;
}

/// A name in a module, found at first use and kept. A local
/// static would deadlock, since an import may let go of the GIL.
class Lazy {
public:
  constexpr Lazy(const char *Module, const char *Name)
      : Module(Module), Name(Name) {}

  nb::handle operator*() {
    if (!Found)
      Found = nb::getattr(nb::module_::import_(Module), Name).release().ptr();
    return Found;
  }

private:
  const char *Module;
  const char *Name;
  PyObject *Found = nullptr;
};

/// The name of a method or attribute. Unlike a plain string, it is hashed only
/// once.
class Method {
public:
  explicit constexpr Method(const char *Text) : Text(Text) {}

  nb::handle operator*() {
    if (!Name)
      Name = own(PyUnicode_InternFromString(Text)).release().ptr();
    return Name;
  }

  template <typename... Values>
  nb::object operator()(nb::handle Self, Values &&...Arguments) {
    return Self.attr(**this)(std::forward<Values>(Arguments)...);
  }

private:
  const char *Text;
  PyObject *Name = nullptr;
};

/// What `Compute` gives for a key, which `Cache` remembers.
template <typename Function>
nb::object cached(nb::handle Cache, nb::handle Key, Function Compute) {
  if (PyObject *Known = PyDict_GetItem(Cache.ptr(), Key.ptr()))
    return nb::borrow(Known);
  nb::object Fresh = Compute();
  Cache[Key] = Fresh;
  return Fresh;
}

} // namespace opkiln::python

#endif // OPKILN_PYTHON_SUPPORT_H
