#include "Operator.h"

#include <algorithm>

namespace opkiln::python {
namespace {

bool isRequired(const opkiln_operator &Op, int32_t Argument) {
  return Argument < Op.num_inputs
             ? Op.tensors[Argument].role != OPKILN_TENSOR_OPTIONAL
             : Op.params[Argument - Op.num_inputs].required;
}

} // namespace

Operator::Operator(const opkiln_operator &Descriptor, const nb::list &Keywords,
                   std::vector<int32_t> Positions)
    : Descriptor(Descriptor), Positions(std::move(Positions)) {
  for (nb::handle Keyword : Keywords) {
    PyObject *Interned = Keyword.inc_ref().ptr();
    if (!Keyword.is_none())
      PyUnicode_InternInPlace(&Interned);
    Names.push_back(nb::steal(Interned));
  }
}

nb::object Operator::makeFunction(nb::handle Self, const char *Name,
                                  const char *Doc) {
  return Function.make<Operator, &Operator::enter>(Self, Name, Doc);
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

CallArguments Operator::matchArguments(Values Given, Scratch &Lists) {
  const opkiln_operator &Op = Descriptor;
  if (Given.Positional.size() > Positions.size())
    raise(PyExc_TypeError,
          "%s: it takes %zu positional arguments at most, not %zu", Op.name,
          Positions.size(), Given.Positional.size());
  auto Slots = Lists.make<PyObject *>(Names.size());
  std::ranges::fill(Slots, nullptr);
  for (size_t I = 0; I < Given.Positional.size(); ++I)
    Slots[Positions[I]] = Given.Positional[I];
  for (size_t I = 0; I < Given.numKeywords(); ++I)
    if (std::exchange(Slots[findKeyword(Given.getKeyword(I))],
                      Given.getKeywordValue(I)))
      raise(PyExc_TypeError, "%s: the argument %R is given twice", Op.name,
            Given.getKeyword(I));
  for (int32_t I = 0; I < Op.num_inputs + Op.num_params; ++I)
    if (!Slots[I] && isRequired(Op, I))
      raise(PyExc_TypeError, "%s: the argument %R is missing", Op.name,
            Names[I].ptr());

  auto Rest = Slots.subspan(Op.num_inputs + Op.num_params);
  return {Slots.first(Op.num_inputs),
          Slots.subspan(Op.num_inputs, Op.num_params),
          {Rest[0], Rest[1], Rest[2], Rest[3], Rest[4]},
          Last};
}

nb::object Operator::enter(Values Given, Scratch &Lists) {
  return call(Descriptor, matchArguments(Given, Lists), Lists);
}

} // namespace opkiln::python
