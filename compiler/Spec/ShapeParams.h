// What a shape parameter stands for.
#ifndef OPKILN_COMPILER_SPEC_SHAPEPARAMS_H
#define OPKILN_COMPILER_SPEC_SHAPEPARAMS_H

#include "compiler/Spec/Spec.h"

namespace opkiln {

/// The dimensions whose sizes it gives: one group, or those of a whole tensor.
inline llvm::ArrayRef<int32_t> getGivenDimensions(const Spec &Operator,
                                                  const Param &Shape) {
  if (Shape.Tensor >= 0)
    return Operator.Tensors[Shape.Tensor].Dimensions;
  return Shape.Binds;
}

} // namespace opkiln

#endif // OPKILN_COMPILER_SPEC_SHAPEPARAMS_H
