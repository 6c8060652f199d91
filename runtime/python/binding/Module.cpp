// opkiln._core. Its Python signatures are in opkiln/_core.pyi.
#include "Descriptors.h"
#include "Executor.h"
#include "Infer.h"
#include "Kind.h"
#include "NumPy.h"
#include "Operator.h"
#include "TorchKernel.h"
#include "TorchLaunch.h"
#include "opkiln/dtypes.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <memory>

namespace opkiln::python {
namespace {

/// For libraries that take an array through `from_dlpack` but make none.
nb::ndarray<nb::array_api> allocate(const std::vector<size_t> &Shape, int DType,
                                    Device Where,
                                    const std::optional<nb::bytes> &Contents) {
  DLDataType Type = opkiln_dtype_to_dlpack(static_cast<opkiln_dtype>(DType));
  size_t Bytes = Type.bits / 8;
  for (size_t Size : Shape)
    if (__builtin_mul_overflow(Bytes, Size, &Bytes) || Bytes > PTRDIFF_MAX)
      throw std::bad_alloc();
  auto Owned = std::make_unique<Memory>(Where, Bytes);
  if (Contents)
    Owned->fill(Contents->data());
  void *Data = Owned->Data;
  nb::capsule Owner(Owned.release(), [](void *Freed) noexcept {
    delete static_cast<Memory *>(Freed);
  });
  return {Data,
          Shape.size(),
          Shape.data(),
          Owner,
          nullptr,
          {Type.code, Type.bits, Type.lanes},
          Where ? kDLCUDA : kDLCPU,
          Where.value_or(0)};
}

// Each method runs whole under the GIL, which makes it atomic.
void bindRng(nb::module_ &Module) {
  using State = std::pair<uint64_t, uint64_t>;
  nb::class_<opkiln_rng>(Module, "RngState")
      .def(nb::init<>())
      .def("_set", [](opkiln_rng &Rng, uint64_t Seed,
                      uint64_t Offset) { Rng = {Seed, Offset}; })
      .def("_claim", [](opkiln_rng &Rng, uint64_t Count) {
        if (Rng.offset > UINT64_MAX - Count)
          throw nb::value_error("the offset must stay below 2**64");
        return State(Rng.seed, std::exchange(Rng.offset, Rng.offset + Count));
      });
}

void bindModule(nb::module_ &Module) {
  // What the binding keeps for good would be reported as leaked at exit.
  nb::set_leak_warnings(false);
  importNumPy();
  bindDescriptors(Module);
  bindInfer(Module);
  bindRng(Module);

  nb::list DTypes;
  for (int DType = 0; DType < OPKILN_NUM_DTYPES; ++DType)
    DTypes.append(opkiln_dtype_name(DType));
  Module.attr("DTYPE_NAMES") = DTypes;
  Module.attr("VERSION") = OPKILN_VERSION;

  nb::class_<Kind>(Module, "Kind")
      .def(nb::init<nb::handle, bool, bool>(), nb::arg("exchange_api").none(),
           nb::arg("has_streams"), nb::arg("is_torch"));
  nb::class_<Operator>(Module, "Operator")
      .def(nb::init<const opkiln_operator &, const nb::list &,
                    std::vector<int32_t>>())
      .def("_make_function", [](nb::pointer_and_handle<Operator> Self,
                                const char *Name, const char *Doc) {
        return Self.p->makeFunction(Self.h, Name, Doc);
      });
  bindTorchKernel(Module);
  bindTorchLaunch(Module);
  Module.def("allocate", allocate, nb::arg("shape"), nb::arg("dtype"),
             nb::arg("device").none(), nb::arg("contents") = nb::none());
  Module.def("get_num_threads", [] { return NumThreads; });
  Module.def("set_num_threads", [](int32_t Count) { NumThreads = Count; });
}

} // namespace

} // namespace opkiln::python

// NOLINTNEXTLINE: the macro's names are Python's and nanobind's.
NB_MODULE(_core, Module) { opkiln::python::bindModule(Module); }
