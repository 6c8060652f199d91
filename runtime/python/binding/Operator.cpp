#include "Operator.h"

#include "Call.h"

#include <array>

namespace opkiln::python {
namespace {

bool isOptionalInput(const opkiln_operator &Op, int32_t Argument) {
  return Argument < Op.num_inputs &&
         Op.tensors[Argument].role == OPKILN_TENSOR_OPTIONAL;
}

} // namespace

Operator::Operator(const opkiln_operator &Descriptor) : Descriptor(Descriptor) {
  for (bool IsOptional : {false, true})
    for (int32_t I = 0; I < Descriptor.num_inputs + Descriptor.num_params; ++I)
      if (isOptionalInput(Descriptor, I) == IsOptional)
        Positions.push_back(I);
}

nb::object Operator::makeFunction(nb::handle Self, const char *FunctionName,
                                  const nb::list &Keywords,
                                  const char *Docstring) {
  for (nb::handle Keyword : Keywords) {
    PyObject *Interned = Keyword.inc_ref().ptr();
    if (!Keyword.is_none())
      PyUnicode_InternInPlace(&Interned);
    Names.push_back(nb::steal(Interned));
  }
  Name = FunctionName;
  Doc = Docstring;
  // Python casts it back, as the flags say.
  // NOLINTNEXTLINE(bugprone-casting-through-void)
  auto *Entry = reinterpret_cast<PyCFunction>(reinterpret_cast<void *>(enter));
  Definition = {Name.c_str(), Entry, METH_FASTCALL | METH_KEYWORDS,
                Doc.c_str()};
  return own(PyCFunction_New(&Definition, Self.ptr()));
}

size_t Operator::findKeyword(PyObject *Keyword) const {
  // Keywords that are written in a call are interned, as ours are.
  for (size_t I = 0; I < Names.size(); ++I)
    if (Names[I].ptr() == Keyword)
      return I;
  nb::list Known;
  for (size_t I = 0; I < Names.size(); ++I) {
    if (Names[I].equal(nb::handle(Keyword)))
      return I;
    if (!Names[I].is_none())
      Known.append(Names[I]);
  }
  raise(PyExc_TypeError, "%s: there is no argument %R; the arguments are %U",
        Descriptor.name, Keyword,
        own(PyUnicode_Join(nb::str(", ").ptr(), Known.ptr())).ptr());
}

void Operator::matchArguments(PyObject *const *Values, Py_ssize_t NumPositional,
                              PyObject *KeywordNames, PyObject **Slots) const {
  const opkiln_operator &Op = Descriptor;
  int32_t MostPositional = Op.num_inputs + Op.num_params;
  if (NumPositional > MostPositional)
    raise(PyExc_TypeError,
          "%s: it takes %d positional arguments at most, not %zd", Op.name,
          MostPositional, NumPositional);
  for (Py_ssize_t I = 0; I < NumPositional; ++I)
    Slots[Positions[I]] = Values[I];

  Py_ssize_t NumKeywords = KeywordNames ? PyTuple_GET_SIZE(KeywordNames) : 0;
  for (Py_ssize_t I = 0; I < NumKeywords; ++I) {
    PyObject *Keyword = PyTuple_GET_ITEM(KeywordNames, I);
    if (std::exchange(Slots[findKeyword(Keyword)], Values[NumPositional + I]))
      raise(PyExc_TypeError, "%s: the argument %R is given twice", Op.name,
            Keyword);
  }
  for (int32_t I = 0; I < MostPositional; ++I)
    if (!Slots[I] && !isOptionalInput(Op, I) &&
        (I < Op.num_inputs || Op.params[I - Op.num_inputs].required))
      raise(PyExc_TypeError, "%s: the argument %R is missing", Op.name,
            Names[I].ptr());
}

PyObject *Operator::enter(PyObject *Self, PyObject *const *Values,
                          Py_ssize_t NumPositional, PyObject *KeywordNames) {
  const Operator &This = *nb::inst_ptr<Operator>(Self);
  const opkiln_operator &Op = This.Descriptor;
  std::array<std::byte, 4096> Stack;
  std::pmr::monotonic_buffer_resource Scratch(Stack.data(), Stack.size());
  try {
    std::pmr::vector<PyObject *> Slots(This.Names.size(), &Scratch);
    This.matchArguments(Values, NumPositional, KeywordNames, Slots.data());
    std::span<PyObject *const> All = Slots;
    auto Options = All.last<4>();
    return call(Op,
                {All.first(Op.num_inputs),
                 All.subspan(Op.num_inputs, Op.num_params), Options[0],
                 Options[1], Options[2], Options[3]},
                Scratch)
        .release()
        .ptr();
  } catch (nb::python_error &Error) {
    Error.restore();
  } catch (const std::bad_alloc &) {
    PyErr_NoMemory();
  } catch (const std::exception &Error) {
    PyErr_Format(PyExc_TypeError,
                 "%s: an argument gave a value of the wrong type: %s", Op.name,
                 Error.what());
  }
  return nullptr;
}

} // namespace opkiln::python
