// The types of a call's outputs. Programs repeat their shapes, so an operator
// remembers its last answer; the call itself checks the types again.
#ifndef OPKILN_PYTHON_LASTINFERENCE_H
#define OPKILN_PYTHON_LASTINFERENCE_H

#include "Scratch.h"
#include "Tensor.h"

#include <vector>

namespace opkiln::python {

/// The GIL guards it.
class LastInference {
public:
  /// Raises the error of a conflict.
  std::span<const opkiln_type>
  inferOutputs(const opkiln_operator &Op, std::span<const Tensor> Tensors,
               std::span<const opkiln_value> Params, Scratch &Lists);

private:
  const opkiln_operator *Asked = nullptr;
  std::vector<int64_t> Question;
  std::vector<opkiln_type> Types;
};

} // namespace opkiln::python

#endif // OPKILN_PYTHON_LASTINFERENCE_H
