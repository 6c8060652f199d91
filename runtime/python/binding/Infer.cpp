#include "Infer.h"

#include "Params.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

namespace opkiln::python {
namespace {

/// A dtype's code or OPKILN_ABSENT, and the sizes if the rank is known.
using PartialType = std::pair<int, std::optional<std::vector<int64_t>>>;

/// `Given` holds parameters by position.
std::vector<PartialType> infer(const opkiln_operator &Op,
                               std::vector<PartialType> Known,
                               const nb::dict &Given, uint32_t Flags) {
  std::vector<opkiln_value> Params;
  std::vector<ShapeStorage> Shapes(Op.num_params);
  nb::object UnusedKind;
  for (int32_t I = 0; I < Op.num_params; ++I) {
    const opkiln_param &Param = Op.params[I];
    Params.push_back(Given.contains(I)
                         ? readParam(Param, {Op.name, Param.name},
                                     Given[nb::int_(I)], &Shapes[I], UnusedKind)
                         : Param.default_value);
  }

  Known.resize(Op.num_inputs + Op.num_outputs);
  std::vector<opkiln_type> Types;
  for (const auto &[DType, Sizes] : Known) {
    if (DType == OPKILN_ABSENT) {
      Types.push_back({OPKILN_DTYPE_UNKNOWN, OPKILN_ABSENT});
      continue;
    }
    Types.push_back({static_cast<opkiln_dtype>(DType), OPKILN_UNKNOWN});
    if (!Sizes)
      continue;
    // The runtime refuses a higher rank before it reads any size.
    Types.back().rank = static_cast<int32_t>(Sizes->size());
    std::copy_n(Sizes->begin(),
                std::min<size_t>(Sizes->size(), OPKILN_MAX_RANK),
                Types.back().sizes);
  }

  opkiln_context Context;
  opkiln_context_init(&Context);
  opkiln_status Status =
      Op.infer(&Op, &Context, Types.data(), Params.data(), Flags);
  if (Status != OPKILN_INCOMPLETE)
    check(Status, Context);
  for (size_t I = 0; I < Types.size(); ++I) {
    if (Types[I].rank == OPKILN_ABSENT) {
      Known[I].first = OPKILN_ABSENT;
      continue;
    }
    Known[I].first = Types[I].dtype;
    if (Types[I].rank != OPKILN_UNKNOWN)
      Known[I].second.emplace(Types[I].sizes, Types[I].sizes + Types[I].rank);
  }
  return Known;
}

} // namespace

void bindInfer(nb::module_ &Module) { Module.def("infer", infer); }

} // namespace opkiln::python
