#include "Params.h"

#include <nanobind/stl/string_view.h>

#include <string>

namespace opkiln::python {
namespace {

Lazy Unwrap("opkiln._literals", "unwrap");
Lazy ParseDType("opkiln._dtypes", "parse");
Lazy ParsedDTypes("opkiln._dtypes", "PARSED");

[[noreturn]] void refuse(PyObject *Type, Argument Where, nb::handle Value,
                         const char *Needed) {
  raise(Type, "%s: %s is %.200R, but it must be %s", Where.Operator, Where.Name,
        Value.ptr(), Needed);
}

/// NumPy's scalars and any library's arrays become numbers and lists.
nb::object toBuiltin(Argument Where, nb::handle Value) {
  PyObject *Object = Value.ptr();
  if (PyLong_Check(Object) || PyTuple_Check(Object) || PyList_Check(Object) ||
      PyFloat_Check(Object))
    return nb::borrow(Value);
  return (*Unwrap)(Where.Operator, Where.Name, Value);
}

double readFloat(Argument Where, nb::handle Value) {
  nb::object Number = toBuiltin(Where, Value);
  double Real = PyFloat_AsDouble(Number.ptr());
  if (Real != -1 || !PyErr_Occurred())
    return Real;
  bool Overflows = PyErr_ExceptionMatches(PyExc_OverflowError);
  PyErr_Clear();
  if (Overflows)
    refuse(PyExc_ValueError, Where, Value, "within the range of a float");
  refuse(PyExc_TypeError, Where, Value, "a real number");
}

/// `Part` is the argument `Whole`, or an item of it.
int64_t readInteger(Argument Where, nb::handle Part, nb::handle Whole,
                    const char *Needed) {
  nb::object Number = toBuiltin(Where, Part);
  if (!PyIndex_Check(Number.ptr()))
    refuse(PyExc_TypeError, Where, Whole, Needed);
  int Overflow = 0;
  int64_t Integer = PyLong_AsLongLongAndOverflow(Number.ptr(), &Overflow);
  if (Overflow)
    refuse(PyExc_ValueError, Where, Whole, "within the range of int64");
  if (Integer == -1 && PyErr_Occurred())
    throw nb::python_error();
  return Integer;
}

int64_t readChoice(const opkiln_param &Param, Argument Where,
                   nb::handle Value) {
  bool IsText = PyUnicode_Check(Value.ptr());
  for (int32_t I = 0; IsText && I < Param.num_choices; ++I)
    if (std::string_view(Param.choices[I]) == nb::cast<std::string_view>(Value))
      return I;
  std::string Choices;
  for (int32_t I = 0; I < Param.num_choices; ++I) {
    const char *Separator = I + 1 < Param.num_choices ? ", '" : " or '";
    Choices += std::string(I ? Separator : "'") + Param.choices[I] + "'";
  }
  refuse(IsText ? PyExc_ValueError : PyExc_TypeError, Where, Value,
         Choices.c_str());
}

int64_t readDType(Argument Where, nb::handle Value, nb::object &ImpliedKind) {
  nb::object Parsed = cached(*ParsedDTypes, Value, [&] {
    return (*ParseDType)(Where.Operator, Where.Name, Value);
  });
  if (PyObject *Kind = PyTuple_GET_ITEM(Parsed.ptr(), 1); Kind != Py_None)
    ImpliedKind = nb::borrow(Kind);
  return PyLong_AsLong(PyTuple_GET_ITEM(Parsed.ptr(), 0));
}

opkiln_shape readShape(Argument Where, nb::handle Value,
                       ShapeStorage &Storage) {
  const char *Needed = "an integer or a sequence of integers";
  nb::object Shape = toBuiltin(Where, Value);
  if (!PySequence_Check(Shape.ptr()) || PyUnicode_Check(Shape.ptr()) ||
      PyBytes_Check(Shape.ptr())) {
    Storage[0] = readInteger(Where, Shape, Value, Needed);
    return {1, Storage.data()};
  }
  nb::object Sizes = own(PySequence_Tuple(Shape.ptr()));
  auto Rank = static_cast<int32_t>(PyTuple_GET_SIZE(Sizes.ptr()));
  // The runtime refuses a higher rank before it reads any size.
  for (int32_t Axis = 0; Axis < Rank && Axis < OPKILN_MAX_RANK; ++Axis)
    Storage[Axis] =
        readInteger(Where, PyTuple_GET_ITEM(Sizes.ptr(), Axis), Value, Needed);
  return {Rank, Storage.data()};
}

} // namespace

int64_t readCount(Argument Where, nb::handle Value) {
  int64_t Count = readInteger(Where, Value, Value, "a count or an array");
  if (Count < 0)
    refuse(PyExc_ValueError, Where, Value, "at least 0");
  return Count;
}

const opkiln_shard *readShard(const char *Operator, nb::handle Value,
                              Shard &Storage) {
  Argument Where{Operator, "shard"};
  const char *Needed = "a tuple of the whole shape and an origin of that rank";
  if (!PyTuple_Check(Value.ptr()) || PyTuple_GET_SIZE(Value.ptr()) != 2)
    refuse(PyExc_TypeError, Where, Value, Needed);
  opkiln_shape Whole = readShape(Where, Value[0], Storage.WholeShape);
  opkiln_shape Origin = readShape(Where, Value[1], Storage.Origin);
  if (Whole.rank != Origin.rank)
    refuse(PyExc_ValueError, Where, Value, Needed);
  Storage.View = {Whole.rank, Whole.sizes, Origin.sizes};
  return &Storage.View;
}

opkiln_value readParam(const opkiln_param &Param, Argument Where,
                       nb::handle Value, ShapeStorage *Storage,
                       nb::object &ImpliedKind) {
  switch (Param.kind) {
  case OPKILN_PARAM_FLOAT:
    return {.real = readFloat(Where, Value)};
  case OPKILN_PARAM_INT:
  case OPKILN_PARAM_AXIS:
    return {.integer = readInteger(Where, Value, Value, "an integer")};
  case OPKILN_PARAM_BOOL:
    return {.integer = readInteger(Where, Value, Value, "True or False")};
  case OPKILN_PARAM_ENUM:
    return {.integer = readChoice(Param, Where, Value)};
  case OPKILN_PARAM_DTYPE:
    if (Value.is_none())
      return Param.default_value;
    return {.integer = readDType(Where, Value, ImpliedKind)};
  case OPKILN_PARAM_SHAPE:
    if (Value.is_none())
      return Param.default_value;
    return {.shape = readShape(Where, Value, *Storage)};
  }
  __builtin_unreachable();
}

} // namespace opkiln::python
