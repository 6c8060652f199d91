#include "Support.h"

#include <string>

namespace opkiln::python {
namespace {

Lazy DeviceError("opkiln._errors", "DeviceError");

PyObject *getException(opkiln_status Status) {
  switch (Status) {
  case OPKILN_ERROR_DTYPE:
    return PyExc_TypeError;
  case OPKILN_ERROR_INDEX:
    return PyExc_IndexError;
  case OPKILN_ERROR_DEVICE:
    return (*DeviceError).ptr();
  default:
    return PyExc_ValueError;
  }
}

} // namespace

void raise(opkiln_status Status, const opkiln_context &Context) {
  // Inference runs only when `out` is left out, which must not change the text.
  constexpr std::string_view Marker = ": conflict";
  std::string Text = Context.error;
  size_t AfterName = Text.find(':');
  if (AfterName != std::string::npos &&
      Text.substr(AfterName).starts_with(std::string(Marker) + ": "))
    Text.erase(AfterName, Marker.size());
  raise(getException(Status), "%s", Text.c_str());
}

} // namespace opkiln::python
