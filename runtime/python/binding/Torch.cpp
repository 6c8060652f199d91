#include "Torch.h"

#include "opkiln/dtypes.h"

#include <algorithm>
#include <array>

namespace opkiln::python {
namespace {

Lazy IsGradEnabled("torch", "is_grad_enabled");
Lazy ForwardAD("torch.autograd", "forward_ad");
// What Inductor's code allocates with. It takes a third of torch.empty's time.
Lazy EmptyStrided("torch._C._dynamo.guards", "_empty_strided_cpu");

Method RequiresGrad("requires_grad");
Method CurrentLevel("_current_level");
Method IsNegated("is_neg");

bool isTrue(const nb::object &Value) { return Value.is(Py_True); }

} // namespace

bool concernsAutograd(nb::handle Input) {
  // Any tensor may have a tangent while a level of forward mode is open.
  return (isTrue(nb::getattr(Input, *RequiresGrad)) &&
          isTrue((*IsGradEnabled)())) ||
         PyLong_AsLong(nb::getattr(*ForwardAD, *CurrentLevel).ptr()) >= 0;
}

bool isOrdinaryTensor(nb::handle Input) {
  return !concernsAutograd(Input) && !isTrue(IsNegated(Input));
}

nb::object makeCPUTensor(const opkiln_type &Type) {
  static std::array<PyObject *, OPKILN_NUM_DTYPES> DTypes;
  if (!DTypes[Type.dtype])
    DTypes[Type.dtype] = (*Lazy("torch", opkiln_dtype_name(Type.dtype))).ptr();
  std::array<int64_t, OPKILN_MAX_RANK> Strides;
  uint64_t Stride = 1;
  for (int32_t Axis = Type.rank - 1; Axis >= 0; --Axis) {
    Strides[Axis] = static_cast<int64_t>(Stride);
    Stride *= std::max<int64_t>(Type.sizes[Axis], 1);
  }
  return (*EmptyStrided)(toTuple(std::span(Type.sizes, Type.rank)),
                         toTuple(std::span(Strides).first(Type.rank)),
                         nb::handle(DTypes[Type.dtype]));
}

} // namespace opkiln::python
