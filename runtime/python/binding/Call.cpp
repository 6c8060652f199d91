#include "Call.h"

#include "Arrays.h"
#include "Executor.h"
#include "Params.h"
#include "TorchLaunch.h"

#include <algorithm>

namespace opkiln::python {
namespace {

Lazy RngClass("opkiln._rng", "Rng");
Lazy DefaultRng("opkiln._rng", "DEFAULT");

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
        Params(Lists.make<opkiln_value>(Op.num_params)),
        Borrowed(Op, Given, Tensors) {}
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
    Borrowed.place(ImpliedKind);
    if (Borrowed.borrowAll())
      Borrowed.convertLiterals(Params);
    allocateOutputs();
    launch(Rng);
    return finish();
  }

private:
  int32_t numTensors() const { return Op.num_inputs + Op.num_outputs; }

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
      Tensors[Index].assignCount(readCount({Op.name, Declared.name}, Object));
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

  void allocate(int32_t Index, const opkiln_type &Type) {
    if (const opkiln_tensor &Declared = Op.tensors[Index];
        Declared.role == OPKILN_TENSOR_ACCUMULATED &&
        Params[Declared.partner].integer == OPKILN_REQ_ADD)
      raise(
          PyExc_TypeError,
          "%s: %s is 'add', but there is no array to add to; pass '%s' as out",
          Op.name, Op.params[Declared.partner].name, Declared.name);
    Borrowed.allocate(Index, Type);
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
    Device Where = Borrowed.device();
    bool IsLong = Where.has_value();
    for (size_t I = 0; I < Tensors.size(); ++I) {
      Views[I] = Tensors[I].hasType() ? &Tensors[I].View : nullptr;
      IsLong |= Tensors[I].size() >= ManyElements;
    }
    Launch Ready{Op,    Views.data(), Params.data(),
                 Rng,   Where,        Borrowed.getStream(Where),
                 IsLong};
    Shard Block;
    if (isGiven(Given.Chosen.Shard))
      Ready.Shard = readShard(Op.name, Given.Chosen.Shard, Block);
    if (Given.Dispatch)
      return launchInTorch(Ready, Given.Dispatch->Kind);
    Executor::forThisThread().run(Ready);
    if (Where && !Borrowed.staysInStreamOrder())
      waitForStream(*Where, Ready.Stream);
  }

  nb::object finish() {
    // A schema has a place for every output.
    if ((Given.Dispatch ? Op.num_outputs : numResults()) == 1)
      return Borrowed.getResult(Op.num_inputs);
    nb::list Results;
    for (int32_t I = Op.num_inputs; I < numTensors(); ++I)
      if (isWanted(I))
        Results.append(Borrowed.getResult(I));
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
  Arrays Borrowed;
  nb::object ImpliedKind;
};

} // namespace

nb::object call(const opkiln_operator &Op, const CallArguments &Given,
                Scratch &Lists) {
  bool IsLifted = needsTensorForm(Op, Given);
  return Call(Op, IsLifted ? *Op.tensor_form : Op, Given, Lists).run();
}

} // namespace opkiln::python
