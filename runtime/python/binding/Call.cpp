#include "Call.h"

#include "Executor.h"
#include "Kind.h"
#include "NumPy.h"
#include "Params.h"
#include "Torch.h"
#include "TorchLaunch.h"
#include "opkiln/dtypes.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <algorithm>

namespace opkiln::python {
namespace {

Lazy ConvertLiterals("opkiln._literals", "convert");
Lazy RngClass("opkiln._rng", "Rng");
Lazy DefaultRng("opkiln._rng", "DEFAULT");

Method Admit("admit");
Method GetStream("stream");
Method Export("export");
Method Finish("finish");
Method GetDevice("__dlpack_device__");

/// An array of rank 0 counts as a number.
bool hasAxes(PyObject *Value) {
  if (!Value || PyFloat_CheckExact(Value) || PyLong_CheckExact(Value))
    return false;
  if (PyList_Check(Value) || PyTuple_Check(Value) || PyRange_Check(Value))
    return true;
  return !getKind(Value).is_none() &&
         !nb::getattr(Value, "ndim", nb::none()).equal(nb::int_(0));
}

/// For an argument that may be a tensor or a number.
bool isTensor(PyObject *Value, const CallArguments &Given) {
  return Given.Dispatch ? isDispatchedTensor(Value) : hasAxes(Value);
}

bool needsTensorForm(const opkiln_operator &Op, const CallArguments &Given) {
  for (int32_t I = 0; I < Op.num_params; ++I)
    if (Op.params[I].may_be_tensor && isTensor(Given.Params[I], Given))
      return true;
  return false;
}

class Call {
public:
  /// `Op` is `Named`, or its tensor form.
  Call(const opkiln_operator &Named, const opkiln_operator &Op,
       const CallArguments &Given, Scratch &Lists)
      : Named(Named), Op(Op), Given(Given), Lists(Lists),
        Tensors(Lists.make<Tensor>(numTensors())),
        Params(Lists.make<opkiln_value>(Op.num_params)) {}
  Call(const Call &) = delete;
  Call &operator=(const Call &) = delete;
  ~Call() { std::ranges::destroy(Tensors); }

  nb::object run() {
    opkiln_rng *Rng = Op.draw_sites ? readRng() : nullptr;
    readParams();
    for (int32_t I = 0; I < Named.num_inputs; ++I)
      readInput(I, Given.Inputs[I]);
    if (isGiven(Given.Chosen.Out))
      readOutputs(Given.Chosen.Out);
    place();
    if (borrowArrays())
      convertLiterals();
    allocateOutputs();
    launch(Rng);
    return finish();
  }

private:
  int32_t numTensors() const { return Op.num_inputs + Op.num_outputs; }
  Argument nameOf(int32_t Index) const {
    return {Op.name, Op.tensors[Index].name};
  }
  bool makesNumPy() { return ResultKind.is(*NumPyKind); }

  opkiln_rng *readRng() const {
    if (Given.Dispatch)
      return Given.Dispatch->Rng;
    nb::handle Rng = isGiven(Given.Chosen.Rng) ? Given.Chosen.Rng : *DefaultRng;
    if (Rng.type().is(*RngClass) && nb::inst_ready(Rng))
      return nb::inst_ptr<opkiln_rng>(Rng);
    opkiln_rng *State = nullptr;
    if (!nb::try_cast(Rng, State, /*convert=*/false))
      raise(PyExc_TypeError, "%s: rng is %.200R, but it must be an opkiln.Rng",
            Op.name, Rng.ptr());
    return State;
  }

  void readParams() {
    opkiln_value *NextParam = Params.data();
    Tensor *NextInput = &Tensors[Named.num_inputs];
    for (int32_t I = 0; I < Named.num_params; ++I) {
      const opkiln_param &Param = Named.params[I];
      PyObject *Object = Given.Params[I];
      bool IsInput = Param.may_be_tensor && &Op != &Named;
      if (IsInput && isTensor(Object, Given)) {
        (NextInput++)->Array = nb::borrow(Object);
        continue;
      }
      ShapeStorage *Storage = Param.kind == OPKILN_PARAM_SHAPE
                                  ? Lists.make<ShapeStorage>(1).data()
                                  : nullptr;
      opkiln_value Value =
          (Given.Dispatch ? isGiven(Object) : Object != nullptr)
              ? readParam(Param, {Op.name, Param.name}, Object, Storage,
                          ImpliedKind)
              : Param.default_value;
      if (IsInput)
        (NextInput++)->assignScalar(Value, Param.kind == OPKILN_PARAM_FLOAT);
      else
        *NextParam++ = Value;
    }
  }

  void readInput(int32_t Index, PyObject *Object) {
    const opkiln_tensor &Declared = Op.tensors[Index];
    if (Declared.role == OPKILN_TENSOR_OPTIONAL && !isGiven(Object))
      return;
    if (Declared.role == OPKILN_TENSOR_OR_COUNT && !isTensor(Object, Given))
      Tensors[Index].assignCount(readCount(nameOf(Index), Object));
    else
      Tensors[Index].Array = nb::borrow(Object);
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
  void place() {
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
      ResultKind = ImpliedKind;
    const Options &Chosen = Given.Chosen;
    if (isGiven(Chosen.Device) || isGiven(Chosen.Kind)) {
      std::tie(ResultKind, Where) =
          chooseKind(Op.name, Chosen.Kind, Chosen.Device, ResultKind);
      IsPlaced = IsDeviceNamed = isGiven(Chosen.Device);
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

  void borrowForeign(int32_t Index) {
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

  /// False if it is no array.
  bool borrow(int32_t Index) {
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
    allocateOfKind(ResultKind, Into, Type, Where);
    Into.Kind = Into.IsFresh ? getKind(Into.Array) : ResultKind;
    if (isPlainNumPy(Into.Array))
      borrowNumPy(Into, nameOf(Index), /*IsOutput=*/true);
    else
      borrowForeign(Index);
  }

  void allocateOutputs() {
    if (std::ranges::all_of(Tensors.last(Op.num_outputs), &Tensor::hasType))
      return;
    std::span<const opkiln_type> Types =
        Given.Last.inferOutputs(Op, Tensors, Params, Lists);
    for (int32_t I = Op.num_inputs; I < numTensors(); ++I)
      if (!Tensors[I].Array.is_valid() && isWanted(I))
        allocate(I, Types[I - Op.num_inputs]);
  }

  void launch(opkiln_rng *Rng) {
    // About 10 us of work, which is far more than releasing the GIL costs.
    constexpr int64_t ManyElements = 8192;
    auto Views = Lists.make<const DLTensor *>(Tensors.size());
    bool IsLong = Where.has_value();
    for (size_t I = 0; I < Tensors.size(); ++I) {
      Views[I] = Tensors[I].hasType() ? &Tensors[I].View : nullptr;
      IsLong |= Tensors[I].size() >= ManyElements;
    }
    Launch Ready{Op,    Views.data(),     Params.data(), Rng,
                 Where, getStream(Where), IsLong};
    Shard Block;
    if (isGiven(Given.Chosen.Shard))
      Ready.Shard = readShard(Op.name, Given.Chosen.Shard, Block);
    if (Given.Dispatch)
      return launchInTorch(Ready, ResultKind);
    Executor::forThisThread().run(Ready);
    if (Where && !staysInStreamOrder())
      waitForStream(*Where, Ready.Stream);
  }

  /// Another library may reuse or read its array as soon as the call returns.
  bool staysInStreamOrder() {
    return Kind::of(ResultKind).HasStreams &&
           std::ranges::all_of(Tensors, [&](const Tensor &Each) {
             return !Each.Array.is_valid() || Each.Kind.is(ResultKind);
           });
  }

  nb::object getResult(int32_t Index) {
    Tensor &Output = Tensors[Index];
    if (!Output.IsFresh)
      return std::move(Output.Array);
    return Finish(ResultKind, Output.Array);
  }

  nb::object finish() {
    // A schema has a place for every output.
    if ((Given.Dispatch ? Op.num_outputs : numResults()) == 1)
      return getResult(Op.num_inputs);
    nb::list Results;
    for (int32_t I = Op.num_inputs; I < numTensors(); ++I)
      if (isWanted(I))
        Results.append(getResult(I));
      else if (Given.Dispatch)
        Results.append(nb::none());
    return nb::tuple(Results);
  }

  const opkiln_operator &Named;
  const opkiln_operator &Op;
  const CallArguments &Given;
  Scratch &Lists;
  std::span<Tensor> Tensors;
  std::span<opkiln_value> Params;
  nb::object ImpliedKind;
  nb::object ResultKind;
  Device Where;
  /// Whether `Where` is settled, and whether the caller settled it.
  bool IsPlaced = false;
  bool IsDeviceNamed = false;
};

} // namespace

nb::object call(const opkiln_operator &Op, const CallArguments &Given,
                Scratch &Lists) {
  bool IsLifted = needsTensorForm(Op, Given);
  return Call(Op, IsLifted ? *Op.tensor_form : Op, Given, Lists).run();
}

} // namespace opkiln::python
