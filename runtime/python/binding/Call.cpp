#include "Call.h"

#include "Executor.h"
#include "Kind.h"
#include "NumPy.h"
#include "Params.h"
#include "opkiln/dtypes.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <vector>

namespace opkiln::python {
namespace {

Lazy NumPyKind("opkiln._kinds", "NUMPY");
Lazy KindsByType("opkiln._kinds", "KINDS_BY_TYPE");
Lazy FindKind("opkiln._kinds", "find_kind");
Lazy ChooseKind("opkiln._kinds", "choose");
Lazy ConvertLiterals("opkiln._literals", "convert");
Lazy DefaultRng("opkiln._rng", "DEFAULT");

Method Admit("admit");
Method GetStream("stream");
Method Export("export");
Method MakeEmpty("empty");
Method Finish("finish");
Method GetDevice("__dlpack_device__");

bool isGiven(PyObject *Value) { return Value && Value != Py_None; }

/// None for what is no array: a list, a scalar and the like.
nb::object getKind(nb::handle Value) {
  if (isPlainNumPy(Value))
    return nb::borrow(*NumPyKind);
  return cached(*KindsByType, Value.type(), [&] { return (*FindKind)(Value); });
}

/// An array of rank 0 counts as a number.
bool hasAxes(PyObject *Value) {
  if (!Value || PyFloat_CheckExact(Value) || PyLong_CheckExact(Value))
    return false;
  if (PyList_Check(Value) || PyTuple_Check(Value) || PyRange_Check(Value))
    return true;
  return !getKind(Value).is_none() &&
         !nb::getattr(Value, "ndim", nb::none()).equal(nb::int_(0));
}

bool needsTensorForm(const opkiln_operator &Op,
                     std::span<PyObject *const> Params) {
  for (int32_t I = 0; I < Op.num_params; ++I)
    if (Op.params[I].may_be_tensor && hasAxes(Params[I]))
      return true;
  return false;
}

class Call {
public:
  /// `Op` is `Named`, or its tensor form.
  Call(const opkiln_operator &Named, const opkiln_operator &Op,
       std::pmr::memory_resource &Scratch)
      : Named(Named), Op(Op), Scratch(Scratch),
        Tensors(Op.num_inputs + Op.num_outputs, &Scratch),
        Params(Op.num_params, &Scratch) {}

  nb::object run(const CallArguments &Given) {
    opkiln_rng *Rng = Op.draw_sites ? readRng(Given.Rng) : nullptr;
    readParams(Given.Params);
    for (int32_t I = 0; I < Named.num_inputs; ++I)
      readInput(I, Given.Inputs[I]);
    if (isGiven(Given.Out))
      readOutputs(Given.Out);
    place(Given);
    if (borrowArrays())
      convertLiterals();
    Executor &Runner = Executor::forThisThread();
    allocateOutputs(Runner);
    launch(Runner, Rng);
    return finish();
  }

private:
  int32_t numTensors() const { return Op.num_inputs + Op.num_outputs; }
  Argument nameOf(int32_t Index) const {
    return {Op.name, Op.tensors[Index].name};
  }
  bool makesNumPy() { return ResultKind.is(*NumPyKind); }

  opkiln_rng *readRng(PyObject *Given) const {
    nb::handle Rng = isGiven(Given) ? Given : *DefaultRng;
    opkiln_rng *State = nullptr;
    if (!nb::try_cast(Rng, State, /*convert=*/false))
      raise(PyExc_TypeError, "%s: rng is %.200R, but it must be an opkiln.Rng",
            Op.name, Given);
    return State;
  }

  void readParams(std::span<PyObject *const> Given) {
    std::pmr::polymorphic_allocator<ShapeStorage> Allocator(&Scratch);
    opkiln_value *NextParam = Params.data();
    Tensor *NextInput = &Tensors[Named.num_inputs];
    for (int32_t I = 0; I < Named.num_params; ++I) {
      const opkiln_param &Param = Named.params[I];
      bool IsInput = Param.may_be_tensor && &Op != &Named;
      if (IsInput && hasAxes(Given[I])) {
        (NextInput++)->Array = nb::borrow(Given[I]);
        continue;
      }
      ShapeStorage *Storage =
          Param.kind == OPKILN_PARAM_SHAPE ? Allocator.allocate(1) : nullptr;
      opkiln_value Value = Given[I] ? readParam(Param, {Op.name, Param.name},
                                                Given[I], Storage, ImpliedKind)
                                    : Param.default_value;
      if (IsInput)
        (NextInput++)->assignScalar(Value, Param.kind == OPKILN_PARAM_FLOAT);
      else
        *NextParam++ = Value;
    }
  }

  void readInput(int32_t Index, PyObject *Given) {
    const opkiln_tensor &Declared = Op.tensors[Index];
    if (Declared.role == OPKILN_TENSOR_OPTIONAL && !isGiven(Given))
      return;
    if (Declared.role == OPKILN_TENSOR_OR_COUNT && !hasAxes(Given))
      Tensors[Index].assignCount(readCount(nameOf(Index), Given));
    else
      Tensors[Index].Array = nb::borrow(Given);
  }

  /// Whether the call has this output.
  bool isWanted(int32_t Index) const {
    const opkiln_tensor &Declared = Op.tensors[Index];
    return Declared.role != OPKILN_TENSOR_ON_REQUEST ||
           Params[Declared.partner].integer;
  }

  int32_t numResults() const {
    int32_t Count = 0;
    for (int32_t I = Op.num_inputs; I < numTensors(); ++I)
      Count += isWanted(I);
    return Count;
  }

  void readOutputs(PyObject *Out) {
    if (numResults() == 1 && !PyTuple_Check(Out)) {
      Tensors[Op.num_inputs].Array = nb::borrow(Out);
      return;
    }
    if (!PyTuple_Check(Out) || PyTuple_GET_SIZE(Out) != numResults())
      raise(PyExc_TypeError,
            "%s: out must be a tuple of %d, each an array or None", Op.name,
            numResults());
    for (int32_t I = Op.num_inputs, Next = 0; I < numTensors(); ++I) {
      PyObject *Given = isWanted(I) ? PyTuple_GET_ITEM(Out, Next++) : nullptr;
      if (isGiven(Given))
        Tensors[I].Array = nb::borrow(Given);
    }
  }

  /// Chooses the kind of the results: that of the first array that is not
  /// NumPy's, or else what the options say.
  void place(const CallArguments &Given) {
    for (Tensor &Each : Tensors) {
      if (!Each.Array.is_valid())
        continue;
      nb::object Found = getKind(Each.Array);
      if (!Found.is_none() && (!ResultKind.is_valid() || makesNumPy()))
        ResultKind = std::move(Found);
    }
    if (!ResultKind.is_valid())
      ResultKind = ImpliedKind;
    if (isGiven(Given.Device) || isGiven(Given.Kind)) {
      auto OrNone = [](nb::handle Value) { return Value ? Value : Py_None; };
      std::tie(ResultKind, Where) = nb::cast<std::pair<nb::object, Device>>(
          (*ChooseKind)(Op.name, OrNone(Given.Kind), OrNone(Given.Device),
                        OrNone(ResultKind)));
      IsPlaced = IsDeviceNamed = isGiven(Given.Device);
    }
    if (!ResultKind.is_valid())
      ResultKind = nb::borrow(*NumPyKind);
  }

  void *getStream(Device On) {
    if (!On)
      return nullptr;
    if (std::optional<void *> Known = Kind::of(ResultKind).findStream(*On))
      return *Known;
    return reinterpret_cast<void *>(
        nb::cast<uintptr_t>(GetStream(ResultKind, *On)));
  }

  void borrowForeign(int32_t Index, nb::handle Owner) {
    Tensor &Into = Tensors[Index];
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

  /// False if it is no array.
  bool borrow(int32_t Index) {
    Tensor &Into = Tensors[Index];
    bool IsOutput = Index >= Op.num_inputs;
    nb::object Owner = getKind(Into.Array);
    if (Owner.is_none())
      return false;
    if (Owner.is(*NumPyKind)) {
      borrowNumPy(Into, nameOf(Index), IsOutput);
      return true;
    }
    Admit(Owner, Op.name, nameOf(Index).Name, Into.Array, IsOutput);
    try {
      borrowForeign(Index, Owner);
    } catch (nb::python_error &Error) {
      if (!Error.matches(PyExc_BufferError) &&
          !Error.matches(PyExc_RuntimeError))
        throw;
      nb::raise_from(Error, PyExc_TypeError,
                     "%s: '%s' cannot be read through DLPack", Op.name,
                     nameOf(Index).Name);
    }
    checkDType(Into.Array, Into.View.dtype, nameOf(Index));
    return true;
  }

  /// Returns whether some input is left that is no array.
  bool borrowArrays() {
    bool HasLiterals = false;
    for (int32_t I = 0; I < numTensors(); ++I) {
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

  void convertLiterals() {
    nb::dict Literals;
    nb::dict SettledDTypes;
    for (int32_t I = 0; I < Op.num_params; ++I)
      if (Op.params[I].kind == OPKILN_PARAM_DTYPE && Params[I].integer)
        SettledDTypes[nb::int_(Op.params[I].binds)] =
            opkiln_dtype_name(Params[I].integer);
    for (int32_t I = 0; I < numTensors(); ++I) {
      const Tensor &Each = Tensors[I];
      if (opkiln_dtype DType = opkiln_dtype_from_dlpack(Each.View.dtype))
        SettledDTypes[nb::int_(Op.tensors[I].type_variable)] =
            opkiln_dtype_name(DType);
      else if (Each.Array.is_valid() && getKind(Each.Array).is_none())
        Literals[nb::int_(I)] = Each.Array;
    }
    auto Arrays = nb::cast<nb::dict>(
        (*ConvertLiterals)(nb::cast(Op, nb::rv_policy::reference), Literals,
                           SettledDTypes, ResultKind, Where));
    for (auto [Index, Array] : Arrays) {
      Tensors[nb::cast<int32_t>(Index)].Array = nb::borrow(Array);
      borrow(nb::cast<int32_t>(Index));
    }
  }

  opkiln_type getType(int32_t Index) const {
    const Tensor &Known = Tensors[Index];
    if (!Known.hasType())
      return {OPKILN_DTYPE_UNKNOWN,
              Index < Op.num_inputs ? OPKILN_ABSENT : OPKILN_UNKNOWN};
    opkiln_type Type = {opkiln_dtype_from_dlpack(Known.View.dtype),
                        Known.View.ndim};
    std::copy_n(Known.Sizes.begin(),
                std::clamp<int32_t>(Type.rank, 0, OPKILN_MAX_RANK), Type.sizes);
    return Type;
  }

  void allocate(int32_t Index, const opkiln_type &Type) {
    Tensor &Into = Tensors[Index];
    if (const opkiln_tensor &Declared = Op.tensors[Index];
        Declared.role == OPKILN_TENSOR_ACCUMULATED &&
        Params[Declared.partner].integer == OPKILN_REQ_ADD)
      raise(
          PyExc_TypeError,
          "%s: %s is 'add', but there is no array to add to; pass '%s' as out",
          Op.name, Op.params[Declared.partner].name, Declared.name);
    if (makesNumPy() && !Where) {
      allocateNumPy(Into, Type);
      return;
    }
    nb::object Shape = own(PyTuple_New(Type.rank));
    for (int32_t Axis = 0; Axis < Type.rank; ++Axis)
      PyTuple_SET_ITEM(Shape.ptr(), Axis,
                       nb::int_(Type.sizes[Axis]).release().ptr());
    Into.Array =
        MakeEmpty(ResultKind, Shape, opkiln_dtype_name(Type.dtype), Where);
    Into.IsFresh = true;
    if (isPlainNumPy(Into.Array))
      borrowNumPy(Into, nameOf(Index), /*IsOutput=*/true);
    else
      borrowForeign(Index, getKind(Into.Array));
  }

  void allocateOutputs(Executor &Runner) {
    if (std::ranges::all_of(std::span(Tensors).last(Op.num_outputs),
                            &Tensor::hasType))
      return;
    std::pmr::vector<opkiln_type> Types(&Scratch);
    Types.reserve(Tensors.size());
    for (int32_t I = 0; I < numTensors(); ++I)
      Types.push_back(getType(I));
    Runner.infer(Op, Types.data(), Params.data());
    for (int32_t I = Op.num_inputs; I < numTensors(); ++I)
      if (!Tensors[I].Array.is_valid() && isWanted(I))
        allocate(I, Types[I]);
  }

  void launch(Executor &Runner, opkiln_rng *Rng) {
    // About 10 us of work, which is far more than releasing the GIL costs.
    constexpr int64_t ManyElements = 8192;
    std::pmr::vector<const DLTensor *> Views(Tensors.size(), &Scratch);
    bool IsLong = Where.has_value();
    for (size_t I = 0; I < Tensors.size(); ++I) {
      Views[I] = Tensors[I].hasType() ? &Tensors[I].View : nullptr;
      IsLong |= Tensors[I].size() >= ManyElements;
    }
    void *Stream = getStream(Where);
    Runner.run({Op, Views.data(), Params.data(), Rng, Where, Stream, IsLong});
    if (Where && !staysInStreamOrder())
      waitForStream(*Where, Stream);
  }

  /// Another library may reuse or read its array as soon as the call returns.
  bool staysInStreamOrder() {
    return Kind::of(ResultKind).HasStreams &&
           std::ranges::all_of(Tensors, [&](const Tensor &Each) {
             return !Each.Array.is_valid() ||
                    getKind(Each.Array).is(ResultKind);
           });
  }

  nb::object getResult(int32_t Index) {
    Tensor &Output = Tensors[Index];
    if (!Output.IsFresh)
      return std::move(Output.Array);
    return Finish(ResultKind, Output.Array);
  }

  nb::object finish() {
    if (numResults() == 1)
      return getResult(Op.num_inputs);
    nb::list Results;
    for (int32_t I = Op.num_inputs; I < numTensors(); ++I)
      if (isWanted(I))
        Results.append(getResult(I));
    return nb::tuple(Results);
  }

  const opkiln_operator &Named;
  const opkiln_operator &Op;
  std::pmr::memory_resource &Scratch;
  std::pmr::vector<Tensor> Tensors;
  std::pmr::vector<opkiln_value> Params;
  nb::object ImpliedKind;
  nb::object ResultKind;
  Device Where;
  /// Whether `Where` is settled, and whether the caller settled it.
  bool IsPlaced = false;
  bool IsDeviceNamed = false;
};

} // namespace

nb::object call(const opkiln_operator &Op, const CallArguments &Given,
                std::pmr::memory_resource &Scratch) {
  bool IsLifted = needsTensorForm(Op, Given.Params);
  return Call(Op, IsLifted ? *Op.tensor_form : Op, Scratch).run(Given);
}

} // namespace opkiln::python
