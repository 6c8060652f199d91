#include "Arrays.h"

#include "NumPy.h"
#include "Torch.h"
#include "opkiln/dtypes.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <algorithm>

namespace opkiln::python {
namespace {

Lazy ConvertLiterals("opkiln._literals", "convert");

Method Admit("admit");
Method GetStream("stream");
Method Export("export");
Method Finish("finish");
Method GetDevice("__dlpack_device__");

} // namespace

void Arrays::place(nb::handle ImpliedKind) {
  if (Given.Dispatch) {
    ResultKind = nb::borrow(Given.Dispatch->Kind);
    Where = Given.Dispatch->Where;
    IsPlaced = true;
  }
  for (Tensor &Each : Tensors) {
    if (!Each.Array.is_valid())
      continue;
    Each.Kind = Given.Dispatch ? ResultKind : getKind(Each.Array);
    if (!Each.Kind.is_none() && (!ResultKind.is_valid() || makesNumPy()))
      ResultKind = Each.Kind;
  }
  if (!ResultKind.is_valid())
    ResultKind = nb::borrow(ImpliedKind);
  const Options &Chosen = Given.Chosen;
  if (isGiven(Chosen.Device) || isGiven(Chosen.Kind)) {
    std::tie(ResultKind, Where) =
        chooseKind(Op.name, Chosen.Kind, Chosen.Device, ResultKind);
    IsPlaced = IsDeviceNamed = isGiven(Chosen.Device);
  }
  if (!ResultKind.is_valid())
    ResultKind = nb::borrow(*NumPyKind);
}

void *Arrays::getStream(Device On) const {
  if (!On)
    return nullptr;
  if (std::optional<void *> Known = Kind::of(ResultKind).findStream(*On))
    return *Known;
  return reinterpret_cast<void *>(
      nb::cast<uintptr_t>(GetStream(ResultKind, *On)));
}

void Arrays::borrowForeign(int32_t Index) {
  Tensor &Into = Tensors[Index];
  nb::handle Owner = Into.Kind;
  Argument Name = nameOf(Index);
  // Its own stream is the call's only if it is of the results' kind.
  if (Kind::of(Owner).borrowDirectly(Into) &&
      (Owner.is(ResultKind) || !Into.device()))
    return;
  auto [Type, Id] = nb::cast<std::pair<int, int>>(GetDevice(Into.Array));
  Device On = toDevice({static_cast<DLDeviceType>(Type), Id});
  std::optional<uintptr_t> Stream;
  if (On)
    Stream = reinterpret_cast<uintptr_t>(getStream(On));
  borrowCapsule(Into, Export(Owner, Into.Array, Stream), Name,
                Index >= Op.num_inputs);
}

bool Arrays::borrow(int32_t Index) {
  Tensor &Into = Tensors[Index];
  bool IsOutput = Index >= Op.num_inputs;
  if (Into.Kind.is_none())
    return false;
  if (Into.Kind.is(*NumPyKind)) {
    borrowNumPy(Into, nameOf(Index), IsOutput);
    return true;
  }
  // The dispatcher has seen to gradients and the like.
  if (!Given.Dispatch && (IsOutput || !Kind::of(Into.Kind).IsTorch ||
                          !isOrdinaryTensor(Into.Array)))
    Admit(Into.Kind, Op.name, nameOf(Index).Name, Into.Array, IsOutput);
  try {
    borrowForeign(Index);
  } catch (nb::python_error &Error) {
    if (!Error.matches(PyExc_BufferError) && !Error.matches(PyExc_RuntimeError))
      throw;
    nb::raise_from(Error, PyExc_TypeError,
                   "%s: '%s' cannot be read through DLPack", Op.name,
                   nameOf(Index).Name);
  }
  checkDType(Into.Array, Into.View.dtype, nameOf(Index));
  return true;
}

bool Arrays::borrowAll() {
  bool HasLiterals = false;
  for (int32_t I = 0; I < std::ssize(Tensors); ++I) {
    Tensor &Each = Tensors[I];
    if (!Each.Array.is_valid())
      continue;
    if (!borrow(I)) {
      if (I >= Op.num_inputs)
        raise(PyExc_TypeError,
              "%s: '%s' is a %s, but an output must be an array", Op.name,
              nameOf(I).Name, Py_TYPE(Each.Array.ptr())->tp_name);
      HasLiterals = true;
    } else if (!std::exchange(IsPlaced, true)) {
      Where = Each.device();
    } else if (IsDeviceNamed && Each.device() != Where) {
      raise(PyExc_ValueError, "%s: '%s' is not on the device that was named",
            Op.name, nameOf(I).Name);
    }
  }
  return HasLiterals;
}

void Arrays::convertLiterals(std::span<const opkiln_value> Params) {
  nb::dict Literals;
  nb::dict SettledDTypes;
  for (int32_t I = 0; I < Op.num_params; ++I)
    if (Op.params[I].kind == OPKILN_PARAM_DTYPE && Params[I].integer)
      SettledDTypes[nb::int_(Op.params[I].binds)] =
          opkiln_dtype_name(Params[I].integer);
  for (int32_t I = 0; I < std::ssize(Tensors); ++I) {
    const Tensor &Each = Tensors[I];
    if (opkiln_dtype DType = opkiln_dtype_from_dlpack(Each.View.dtype))
      SettledDTypes[nb::int_(Op.tensors[I].type_variable)] =
          opkiln_dtype_name(DType);
    else if (Each.Array.is_valid() && Each.Kind.is_none())
      Literals[nb::int_(I)] = Each.Array;
  }
  auto Arrays = nb::cast<nb::dict>(
      (*ConvertLiterals)(nb::cast(Op, nb::rv_policy::reference), Literals,
                         SettledDTypes, ResultKind, Where));
  for (auto [Index, Array] : Arrays) {
    Tensor &Into = Tensors[nb::cast<int32_t>(Index)];
    Into.Array = nb::borrow(Array);
    Into.Kind = getKind(Array);
    borrow(nb::cast<int32_t>(Index));
  }
}

bool Arrays::staysInStreamOrder() const {
  return Kind::of(ResultKind).HasStreams &&
         std::ranges::all_of(Tensors, [&](const Tensor &Each) {
           return !Each.Array.is_valid() || Each.Kind.is(ResultKind);
         });
}

nb::object Arrays::getResult(int32_t Index) {
  Tensor &Output = Tensors[Index];
  if (!Output.IsFresh)
    return std::move(Output.Array);
  return Finish(ResultKind, Output.Array);
}

void Arrays::allocate(int32_t Index, const opkiln_type &Type) {
  Tensor &Into = Tensors[Index];
  if (makesNumPy() && !Where) {
    allocateNumPy(Into, Type);
    return;
  }
  allocateOfKind(ResultKind, Into, Type, Where);
  Into.Kind = Into.IsFresh ? getKind(Into.Array) : ResultKind;
  if (isPlainNumPy(Into.Array))
    borrowNumPy(Into, nameOf(Index), /*IsOutput=*/true);
  else
    borrowForeign(Index);
}

} // namespace opkiln::python
