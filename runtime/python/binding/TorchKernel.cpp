#include "TorchKernel.h"

#include "Kind.h"
#include "Operator.h"
#include "Torch.h"

#include <nanobind/stl/vector.h>

#include <algorithm>

namespace opkiln::python {
namespace {

Lazy PlainKeys("opkiln.torch._dispatch", "PLAIN_KEYS");
Lazy MakeSpareState("opkiln.torch._state", "make_state");
Lazy CPU("opkiln.torch._dispatch", "CPU");

Method GetKeys("raw_repr");
Method Randomize("random_");
Method Clone("clone");

class TorchKernel : public Operator {
public:
  /// The option `rng` is a state: an int64 tensor of a seed and an offset.
  TorchKernel(const opkiln_operator &Descriptor, const nb::list &Keywords,
              std::vector<int32_t> Positions, nb::object Owner)
      : Operator(Descriptor, Keywords, std::move(Positions)),
        Owner(std::move(Owner)) {}

  /// The kernel for devices.
  nb::object makeRun(nb::handle Self) {
    return Run.make<TorchKernel, &TorchKernel::run>(Self, "run", "");
  }

  /// The kernel for the first dispatch key, which takes the set of keys too. It
  /// leaves to `General` each call that autograd or a further key must see.
  nb::object makeShortcut(nb::handle Self, nb::object General) {
    Otherwise = std::move(General);
    return Shortcut.make<TorchKernel, &TorchKernel::tryShortcut>(Self, "enter",
                                                                 "");
  }

private:
  /// Calls `Visit` on each tensor until it returns true.
  template <typename Visitor>
  bool anyTensor(const CallArguments &Given, Visitor Visit) const {
    for (PyObject *Input : Given.Inputs)
      if (isDispatchedTensor(Input) && Visit(Input))
        return true;
    for (int32_t I = 0; I < Descriptor.num_params; ++I)
      if (Descriptor.params[I].may_be_tensor &&
          isDispatchedTensor(Given.Params[I]) && Visit(Given.Params[I]))
        return true;
    return false;
  }

  void borrow(Tensor &Into, nb::object Array) const {
    Into.Array = std::move(Array);
    Kind::of(Owner).borrowDirectly(Into);
  }

  /// Scalars on the CPU may go with tensors on any device.
  Device findDevice(const CallArguments &Given) const {
    Tensor Found;
    anyTensor(Given, [&](PyObject *Input) {
      borrow(Found, nb::borrow(Input));
      return Found.device().has_value();
    });
    return Found.device();
  }

  /// Draws from PyTorch's generator for the CPU, as `next_state` does.
  opkiln_rng drawState() const {
    // Filling it releases the GIL, so no other thread may find it meanwhile.
    static PyObject *Spare = nullptr;
    Tensor State;
    borrow(State, Spare ? nb::steal(std::exchange(Spare, nullptr))
                        : (*MakeSpareState)());
    Randomize(State.Array);
    opkiln_rng Drawn = *State.data<opkiln_rng>();
    if (!Spare)
      Spare = State.Array.release().ptr();
    return Drawn;
  }

  void borrowState(Tensor &State, PyObject *Given) const {
    borrow(State, nb::borrow(Given));
    const DLTensor &View = State.View;
    if (View.dtype.code != kDLInt || View.dtype.bits != 64 || View.ndim != 1 ||
        View.shape[0] != 2)
      raise(PyExc_ValueError,
            "%s: the state must be an int64 tensor of shape (2,): a seed and "
            "an offset",
            Descriptor.name);
    // A call advances the state where it lies, but an input must stay as it is.
    if (State.device() || (View.strides && View.strides[0] != 1))
      borrow(State, Clone(State.Array));
  }

  nb::object runMatched(CallArguments &Given, Scratch &Lists) const {
    Dispatched Settled{Owner, std::nullopt, nullptr};
    opkiln_rng OnHost;
    Tensor State;
    if (!Descriptor.draw_sites) {
      Settled.Where = findDevice(Given);
    } else if (!Given.Chosen.Rng) {
      OnHost = drawState();
      Settled.Rng = &OnHost;
    } else {
      borrowState(State, Given.Chosen.Rng);
      Settled.Where = State.device();
      Settled.Rng = State.data<opkiln_rng>();
      if (!Settled.Where)
        Settled.Rng = &(OnHost = *Settled.Rng);
    }
    Given.Dispatch = &Settled;
    return call(Descriptor, Given, Lists);
  }

  nb::object run(Values Given, Scratch &Lists) {
    CallArguments Matched = matchArguments(Given, Lists);
    return runMatched(Matched, Lists);
  }

  /// Whether nothing is left to do for a call with these keys but to run it.
  bool isPlain(nb::handle Keys, const CallArguments &Given) const {
    PyObject *IsOnCPU = PyDict_GetItem((*PlainKeys).ptr(), GetKeys(Keys).ptr());
    if (!IsOnCPU || anyTensor(Given, concernsAutograd))
      return false;
    if (PyObject *Place = Given.Chosen.Device; isGiven(Place))
      return IsOnCPU == Py_True && (*CPU).equal(nb::handle(Place));
    // On CUDA, `next_state` has to queue the drawing of a state.
    return IsOnCPU == Py_True || !Descriptor.draw_sites || Given.Chosen.Rng;
  }

  nb::object tryShortcut(Values Given, Scratch &Lists) {
    CallArguments Matched =
        matchArguments({Given.Positional.subspan(1), Given.Keywords}, Lists);
    if (!isPlain(Given.Positional[0], Matched))
      return own(PyObject_Vectorcall(Otherwise.ptr(), Given.Positional.data(),
                                     Given.Positional.size(), Given.Keywords));
    Matched.Chosen.Device = nullptr;
    return runMatched(Matched, Lists);
  }

  nb::object Owner;
  nb::object Otherwise;
  BuiltIn Run;
  BuiltIn Shortcut;
};

} // namespace

void bindTorchKernel(nb::module_ &Module) {
  using Self = nb::pointer_and_handle<TorchKernel>;
  nb::class_<TorchKernel>(Module, "TorchKernel")
      .def(nb::init<const opkiln_operator &, const nb::list &,
                    std::vector<int32_t>, nb::object>())
      .def("make_run", [](Self This) { return This.p->makeRun(This.h); })
      .def("make_shortcut", [](Self This, nb::object General) {
        return This.p->makeShortcut(This.h, std::move(General));
      });
}

} // namespace opkiln::python
