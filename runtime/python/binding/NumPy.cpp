#include "NumPy.h"

#include "opkiln/dtypes.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <string_view>

namespace opkiln::python {
namespace {

Lazy ToNumPyDType("opkiln._dtypes", "to_numpy");

PyArrayObject *getArray(const Tensor &Holder) {
  return reinterpret_cast<PyArrayObject *>(Holder.Array.ptr());
}

DLDataType getDType(PyArrayObject *Array) {
  auto Bits = static_cast<uint8_t>(8 * PyArray_ITEMSIZE(Array));
  if (PyArray_ISFLOAT(Array))
    return {kDLFloat, Bits, 1};
  if (PyArray_ISSIGNED(Array))
    return {kDLInt, Bits, 1};
  if (PyArray_ISUNSIGNED(Array))
    return {kDLUInt, Bits, 1};
  if (PyArray_ISBOOL(Array))
    return opkiln_dtype_to_dlpack(OPKILN_BOOL);
  std::string_view Name = PyArray_DESCR(Array)->typeobj->tp_name;
  return opkiln_dtype_to_dlpack(
      Name.ends_with(".bfloat16") ? OPKILN_BFLOAT16 : OPKILN_DTYPE_UNKNOWN);
}

/// A field of a structured array may step by a part of an element.
bool stepsByElements(PyArrayObject *Array) {
  for (int Axis = 0; Axis < PyArray_NDIM(Array); ++Axis)
    if (PyArray_DIM(Array, Axis) > 1 &&
        PyArray_STRIDE(Array, Axis) & (PyArray_ITEMSIZE(Array) - 1))
      return false;
  return true;
}

void describe(Tensor &Into, DLDataType DType) {
  PyArrayObject *Array = getArray(Into);
  bool IsContiguous = PyArray_IS_C_CONTIGUOUS(Array);
  Into.assign({PyArray_DATA(Array),
               {kDLCPU, 0},
               PyArray_NDIM(Array),
               DType,
               PyArray_DIMS(Array),
               IsContiguous ? nullptr : PyArray_STRIDES(Array),
               0});
  if (IsContiguous || Into.View.ndim > OPKILN_MAX_RANK)
    return;
  for (int Axis = 0; Axis < Into.View.ndim; ++Axis)
    Into.Strides[Axis] /= PyArray_ITEMSIZE(Array);
}

} // namespace

void importNumPy() {
  if (PyArray_ImportNumPyAPI() < 0)
    throw nb::python_error();
}

bool isPlainNumPy(nb::handle Value) { return PyArray_CheckExact(Value.ptr()); }

void borrowNumPy(Tensor &Into, Argument Where, bool IsOutput) {
  PyArrayObject *Array = getArray(Into);
  DLDataType DType = getDType(Array);
  checkDType(Into.Array, DType, Where);
  if (IsOutput && !PyArray_ISWRITEABLE(Array))
    raiseReadOnly(Where);

  if (PyArray_ISBYTESWAPPED(Array) || !stepsByElements(Array)) {
    if (IsOutput)
      raise(PyExc_ValueError,
            "%s: '%s' must have the native byte order, and strides that are "
            "multiples of its element size",
            Where.Operator, Where.Name);
    Into.Array = own(PyArray_CastToType(
        Array, PyArray_DescrFromType(PyArray_TYPE(Array)), 0));
  }
  describe(Into, DType);
}

void allocateNumPy(Tensor &Into, const opkiln_type &Type) {
  static std::array<PyObject *, OPKILN_NUM_DTYPES> Descriptors;
  PyObject *&Descriptor = Descriptors[Type.dtype];
  if (!Descriptor)
    Descriptor = (*ToNumPyDType)(opkiln_dtype_name(Type.dtype)).release().ptr();
  Into.Array = own(PyArray_NewFromDescr(
      &PyArray_Type, reinterpret_cast<PyArray_Descr *>(Py_NewRef(Descriptor)),
      Type.rank, Type.sizes, nullptr, nullptr, 0, nullptr));
  describe(Into, opkiln_dtype_to_dlpack(Type.dtype));
}

} // namespace opkiln::python
