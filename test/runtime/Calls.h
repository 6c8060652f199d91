// Short ways to write the arguments of a call.
#ifndef OPKILN_TEST_RUNTIME_CALLS_H
#define OPKILN_TEST_RUNTIME_CALLS_H

#include "Operators.h"
#include "opkiln/binding.h"
#include "opkiln/dtypes.h"

#include <gtest/gtest.h>
#include <numeric>
#include <string>

namespace opkiln::test {

using Sizes = std::vector<int64_t>;
using Params = std::vector<opkiln_value>;

inline opkiln_value real(double Value) { return {.real = Value}; }
inline opkiln_value integer(int64_t Value) { return {.integer = Value}; }
inline opkiln_value shape(const Sizes &Value) {
  return {.shape = {static_cast<int32_t>(Value.size()), Value.data()}};
}
inline opkiln_value noShape() { return {.shape = {OPKILN_UNKNOWN, nullptr}}; }

template <typename T> std::vector<T> iota(size_t Count) {
  std::vector<T> Values(Count);
  std::iota(Values.begin(), Values.end(), T{0});
  return Values;
}

/// Empty strides stand for null ones.
struct View {
  void *Data;
  opkiln_dtype DType;
  Sizes Shape;
  Sizes Strides;
  DLDevice Device = {kDLCPU, 0};

  DLTensor toDLPack() {
    return {Data,
            Device,
            static_cast<int>(Shape.size()),
            opkiln_dtype_to_dlpack(DType),
            Shape.data(),
            Strides.empty() ? nullptr : Strides.data(),
            0};
  }
};

/// A status with its message, which is empty for a success.
using Outcome = std::pair<opkiln_status, std::string>;
inline const Outcome Succeeded = {OPKILN_OK, ""};

class CallTest : public testing::Test {
protected:
  CallTest() { opkiln_context_init(&Context); }
  ~CallTest() override { opkiln_context_release(&Context); }

  Outcome outcome(opkiln_status Status) const {
    return {Status, Status > OPKILN_INCOMPLETE ? Context.error : ""};
  }

  static std::vector<DLTensor> describe(std::vector<View> &Views) {
    std::vector<DLTensor> Tensors;
    for (View &Each : Views)
      Tensors.push_back(Each.toDLPack());
    return Tensors;
  }

  static std::vector<const DLTensor *>
  pointTo(const std::vector<DLTensor> &Tensors) {
    std::vector<const DLTensor *> Pointers;
    for (const DLTensor &Tensor : Tensors)
      Pointers.push_back(&Tensor);
    return Pointers;
  }

  Outcome callRaw(const Operator &Op, const std::vector<DLTensor> &Tensors,
                  const Params &Values = {}) {
    return outcome(Op.Descriptor.call(
        &Op.Descriptor, &Context, pointTo(Tensors).data(),
        Values.empty() ? nullptr : Values.data(), Generator));
  }

  Outcome call(const Operator &Op, std::vector<View> Views,
               const Params &Values = {}) {
    return callRaw(Op, describe(Views), Values);
  }

  Outcome bind(const Operator &Op, std::vector<View> Views,
               const Params &Values, opkiln_binding &Bound) {
    return outcome(
        opkiln_bind(&Op.Descriptor, &Context, pointTo(describe(Views)).data(),
                    Values.empty() ? nullptr : Values.data(), &Bound));
  }

  Outcome run(opkiln_binding &Bound) {
    return outcome(opkiln_run_binding(&Bound, &Context, Generator));
  }

  opkiln_context Context;
  opkiln_rng Rng = {42, 0};
  opkiln_rng *Generator = &Rng;
  /// Valid parameters of Draw.
  Params Plain = {real(1), integer(0)};
};

} // namespace opkiln::test

#endif // OPKILN_TEST_RUNTIME_CALLS_H
