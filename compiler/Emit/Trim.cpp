#include "compiler/Emit/Trim.h"

#include "dialect/IR/Ops.h"

using namespace mlir;

namespace opkiln {
namespace {

std::vector<opkiln_dtype_set> chooseKept(const Spec &Operator,
                                         opkiln_dtype_set Wanted) {
  std::vector<opkiln_dtype_set> Kept;
  for (const TypeVariable &Variable : Operator.TypeVariables)
    Kept.push_back(Variable.Allowed & Wanted ? Wanted : AllDTypes);
  for (const TensorDecl &Tensor : Operator.Tensors) {
    if (Tensor.Role == OPKILN_TENSOR_OR_COUNT)
      Kept[Tensor.TypeVariable] |= setOf(OPKILN_INT64);
    if (Tensor.Role == OPKILN_TENSOR_OR_SCALAR)
      Kept[Tensor.TypeVariable] |=
          setOf(static_cast<opkiln_dtype>(Tensor.Partner));
  }
  return Kept;
}

/// Loads and stores then have no branch for a trimmed dtype.
void narrowTensors(const Spec &Operator, OperatorOp Variant,
                   ArrayRef<opkiln_dtype_set> Served) {
  auto Arguments =
      Variant.getBody()->getArguments().take_back(Operator.Tensors.size());
  for (auto [Argument, Tensor] : llvm::zip_equal(Arguments, Operator.Tensors)) {
    auto Type = cast<TensorType>(Argument.getType());
    Argument.setType(TensorType::get(
        Type.getContext(), Type.getElementType(), Type.getRank(),
        Type.getStorage() & Served[Tensor.TypeVariable]));
  }
}

} // namespace

void trimDTypes(Spec &Operator, opkiln_dtype_set Wanted) {
  std::vector<opkiln_dtype_set> Kept = chooseKept(Operator, Wanted);
  auto Variants = llvm::to_vector(Operator.Module->getOps<OperatorOp>());
  for (size_t Index : llvm::reverse(llvm::seq(Variants.size()))) {
    std::vector<opkiln_dtype_set> &Served = Operator.Variants[Index];
    for (auto [DTypes, Own] : llvm::zip_equal(Served, Kept))
      // With that bit, the variant lacks all of the variable's tensors.
      if (!(DTypes & setOf(OPKILN_DTYPE_UNKNOWN)))
        DTypes &= Own;
    if (!llvm::is_contained(Served, 0)) {
      narrowTensors(Operator, Variants[Index], Served);
      continue;
    }
    Variants[Index].erase();
    auto EraseFrom = [&](auto &List) {
      List.erase(List.begin() + static_cast<ptrdiff_t>(Index));
    };
    EraseFrom(Operator.Variants);
    EraseFrom(Operator.VariantTypes);
    EraseFrom(Operator.VariantAbsences);
  }
}

} // namespace opkiln
