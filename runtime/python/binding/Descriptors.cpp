#include "Descriptors.h"

#include "opkiln/dtypes.h"

#include <array>
#include <dlfcn.h>
#include <span>

namespace opkiln::python {
namespace {

/// Descriptors live as long as the process, so Python may point at them.
template <typename T> nb::list toList(const T *Items, int32_t Count) {
  nb::list List;
  for (const T &Item : std::span(Items, Count))
    List.append(nb::cast(Item, nb::rv_policy::reference));
  return List;
}

nb::list loadLibrary(const nb::bytes &Path) {
  void *Handle = dlopen(Path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!Handle)
    raise(PyExc_OSError, "%s", dlerror());
  auto *GetLibrary = reinterpret_cast<const opkiln_library *(*)()>(
      dlsym(Handle, "opkiln_get_library"));
  if (!GetLibrary)
    raise(PyExc_ValueError,
          "%s was not made by opkiln: it has no opkiln_get_library",
          Path.c_str());
  const opkiln_library &Library = *GetLibrary();
  if (Library.abi_version != OPKILN_ABI_VERSION)
    raise(PyExc_ValueError,
          "%s has ABI version %u, but this package has %d; compile it again",
          Path.c_str(), Library.abi_version, int{OPKILN_ABI_VERSION});
  return toList(Library.operators, Library.num_operators);
}

nb::object toPython(const opkiln_param &Param, const opkiln_value &Value) {
  switch (Param.kind) {
  case OPKILN_PARAM_FLOAT:
    return nb::float_(Value.real);
  case OPKILN_PARAM_INT:
  case OPKILN_PARAM_AXIS:
    return nb::int_(Value.integer);
  case OPKILN_PARAM_BOOL:
    return nb::bool_(Value.integer != 0);
  case OPKILN_PARAM_ENUM:
    return nb::str(Param.choices[Value.integer]);
  case OPKILN_PARAM_DTYPE:
    return Value.integer ? nb::cast(opkiln_dtype_name(Value.integer))
                         : nb::none();
  default:
    return nb::none();
  }
}

nb::list getAllowed(const opkiln_type_variable &Variable) {
  nb::list Names;
  for (int DType = 0; DType < OPKILN_NUM_DTYPES; ++DType)
    if (Variable.allowed >> DType & 1)
      Names.append(opkiln_dtype_name(DType));
  return Names;
}

nb::list getGradients(const opkiln_operator &Op) {
  nb::list Rules;
  for (const opkiln_gradient &Rule : std::span(Op.gradients, Op.num_gradients))
    if (Rule.callee)
      Rules.append(nb::cast(Rule, nb::rv_policy::reference));
  return Rules;
}

nb::list getUnreadInputs(const opkiln_operator &Op) {
  nb::list Inputs;
  for (const opkiln_gradient &Rule : std::span(Op.gradients, Op.num_gradients))
    if (!Rule.callee)
      Inputs.append(Rule.input);
  return Inputs;
}

void bindParts(nb::module_ &Module) {
  nb::class_<opkiln_param>(Module, "Param")
      .def_ro("name", &opkiln_param::name)
      .def_ro("doc", &opkiln_param::doc)
      .def_ro("required", &opkiln_param::required)
      .def_ro("binds", &opkiln_param::binds)
      .def_ro("tensor", &opkiln_param::tensor)
      .def_ro("may_be_tensor", &opkiln_param::may_be_tensor)
      .def_prop_ro("default",
                   [](const opkiln_param &Param) {
                     return toPython(Param, Param.default_value);
                   })
      .def_prop_ro("kind",
                   [](const opkiln_param &Param) {
                     return std::array{"float", "int",   "bool", "enum",
                                       "dtype", "shape", "axis"}[Param.kind];
                   })
      .def_prop_ro("choices", [](const opkiln_param &Param) {
        return toList(Param.choices, Param.num_choices);
      });
  nb::class_<opkiln_type_variable>(Module, "TypeVariable")
      .def_ro("name", &opkiln_type_variable::name)
      .def_prop_ro("allowed", getAllowed)
      .def_prop_ro("fallback", [](const opkiln_type_variable &Variable) {
        return Variable.fallback ? opkiln_dtype_name(Variable.fallback) : "";
      });
  nb::class_<opkiln_term>(Module, "Term")
      .def_ro("factor", &opkiln_term::factor)
      .def_ro("dimension", &opkiln_term::dimension)
      .def_ro("axis", &opkiln_term::axis);
  nb::class_<opkiln_dimension>(Module, "Dimension")
      .def_ro("name", &opkiln_dimension::name)
      .def_ro("is_group", &opkiln_dimension::is_group)
      .def_ro("is_sum", &opkiln_dimension::is_sum)
      .def_ro("is_row", &opkiln_dimension::is_row)
      .def_ro("constant", &opkiln_dimension::constant)
      .def_prop_ro("terms", [](const opkiln_dimension &Dimension) {
        return toList(Dimension.terms, Dimension.num_terms);
      });
  nb::class_<opkiln_tensor>(Module, "Tensor")
      .def_ro("name", &opkiln_tensor::name)
      .def_ro("doc", &opkiln_tensor::doc)
      .def_ro("broadcasts", &opkiln_tensor::broadcasts)
      .def_ro("partner", &opkiln_tensor::partner)
      .def_prop_ro("role",
                   [](const opkiln_tensor &Tensor) {
                     return std::array{"plain",     "optional",    "or_count",
                                       "or_scalar", "accumulated", "in_place",
                                       "on_request"}[Tensor.role];
                   })
      .def_ro("type_variable", &opkiln_tensor::type_variable)
      .def_prop_ro("dimensions", [](const opkiln_tensor &Tensor) {
        return toList(Tensor.dimensions, Tensor.num_dimensions);
      });
}

void bindGradients(nb::module_ &Module) {
  using Argument = opkiln_gradient_argument;
  nb::class_<Argument>(Module, "GradientArgument")
      .def_ro("name", &Argument::name)
      .def_ro("index", &Argument::index)
      .def_prop_ro("source",
                   [](const Argument &Given) {
                     return std::array{
                         "tensor",   "shape", "dtype",
                         "incoming", "param", "constant"}[Given.source];
                   })
      .def_prop_ro("constant_bits",
                   [](const Argument &Given) { return Given.constant.integer; })
      .def("constant", [](const Argument &Given, const opkiln_param &Param) {
        return toPython(Param, Given.constant);
      });
  nb::class_<opkiln_gradient>(Module, "Gradient")
      .def_ro("input", &opkiln_gradient::input)
      .def_ro("callee", &opkiln_gradient::callee)
      .def_ro("output", &opkiln_gradient::output)
      .def_prop_ro("arguments", [](const opkiln_gradient &Rule) {
        return toList(Rule.arguments, Rule.num_arguments);
      });
}

} // namespace

void bindDescriptors(nb::module_ &Module) {
  using Op = opkiln_operator;
  bindParts(Module);
  bindGradients(Module);
  nb::class_<Op>(Module, "Description")
      .def_ro("name", &Op::name)
      .def_ro("summary", &Op::summary)
      .def_ro("doc", &Op::doc)
      .def_ro("draw_sites", &Op::draw_sites)
      .def_prop_ro("gradients", getGradients)
      .def_prop_ro("unread_inputs", getUnreadInputs)
      .def_prop_ro(
          "tensor_form", [](const Op &O) { return O.tensor_form; },
          nb::rv_policy::reference)
      .def_prop_ro("inputs",
                   [](const Op &O) { return toList(O.tensors, O.num_inputs); })
      .def_prop_ro("outputs",
                   [](const Op &O) {
                     return toList(O.tensors + O.num_inputs, O.num_outputs);
                   })
      .def_prop_ro("params",
                   [](const Op &O) { return toList(O.params, O.num_params); })
      .def_prop_ro("type_variables",
                   [](const Op &O) {
                     return toList(O.type_variables, O.num_type_variables);
                   })
      .def_prop_ro("dimensions", [](const Op &O) {
        return toList(O.dimensions, O.num_dimensions);
      });
  Module.def("load_library", loadLibrary);
}

} // namespace opkiln::python
