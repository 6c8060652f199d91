#include "LastInference.h"

#include "opkiln/dtypes.h"

#include <algorithm>

namespace opkiln::python {
namespace {

/// Visits, as integers, all that decides the types.
template <typename Visitor>
void visitQuestion(const opkiln_operator &Op, std::span<const Tensor> Tensors,
                   std::span<const opkiln_value> Params, Visitor Visit) {
  auto VisitShape = [&](int32_t Rank, const int64_t *Sizes) {
    Visit(Rank);
    for (int32_t Axis = 0; Axis < Rank && Axis < OPKILN_MAX_RANK; ++Axis)
      Visit(Sizes[Axis]);
  };
  for (const Tensor &Each : Tensors) {
    Visit((Each.View.dtype.code << 8) | Each.View.dtype.bits);
    VisitShape(Each.View.ndim, Each.Sizes.data());
  }
  for (int32_t I = 0; I < Op.num_params; ++I) {
    const opkiln_param &Param = Op.params[I];
    if (Param.kind == OPKILN_PARAM_SHAPE)
      VisitShape(Params[I].shape.rank, Params[I].shape.sizes);
    else if (Param.binds >= 0 || Param.kind == OPKILN_PARAM_BOOL)
      Visit(Params[I].integer);
  }
}

opkiln_type getType(const Tensor &Known, bool IsInput) {
  if (!Known.hasType())
    return {OPKILN_DTYPE_UNKNOWN, IsInput ? OPKILN_ABSENT : OPKILN_UNKNOWN};
  opkiln_type Type = {opkiln_dtype_from_dlpack(Known.View.dtype),
                      Known.View.ndim};
  std::copy_n(Known.Sizes.begin(),
              std::clamp<int32_t>(Type.rank, 0, OPKILN_MAX_RANK), Type.sizes);
  return Type;
}

void infer(const opkiln_operator &Op, opkiln_type *Types,
           const opkiln_value *Params) {
  opkiln_context Context;
  opkiln_context_init(&Context);
  opkiln_status Status =
      Op.infer(&Op, &Context, Types, Params, OPKILN_INFER_ALL);
  // This one needs complete types, and so says what is missing.
  size_t Unused = 0;
  if (Status == OPKILN_INCOMPLETE)
    Status = Op.workspace_size(&Op, &Context, Types, Params, kDLCPU, &Unused);
  check(Status, Context);
}

} // namespace

std::span<const opkiln_type> LastInference::inferOutputs(
    const opkiln_operator &Op, std::span<const Tensor> Tensors,
    std::span<const opkiln_value> Params, Scratch &Lists) {
  bool IsSame = Asked == &Op;
  size_t Next = 0;
  visitQuestion(Op, Tensors, Params, [&](int64_t Word) {
    IsSame = IsSame && Next < Question.size() && Question[Next] == Word;
    ++Next;
  });
  if (!IsSame) {
    Asked = nullptr;
    Types.clear();
    for (const Tensor &Each : Tensors)
      Types.push_back(getType(Each, std::ssize(Types) < Op.num_inputs));
    infer(Op, Types.data(), Params.data());
    Question.clear();
    visitQuestion(Op, Tensors, Params,
                  [&](int64_t Word) { Question.push_back(Word); });
    Asked = &Op;
  }
  // A copy, since allocating an output may let another thread in.
  auto Outputs = Lists.make<opkiln_type>(Op.num_outputs);
  for (int32_t I = 0; I < Op.num_outputs; ++I)
    Outputs[I] = Types[Op.num_inputs + I];
  return Outputs;
}

} // namespace opkiln::python
