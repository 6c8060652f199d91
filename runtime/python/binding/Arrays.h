// The arrays of one call: their kinds, their device and their memory.
#ifndef OPKILN_PYTHON_ARRAYS_H
#define OPKILN_PYTHON_ARRAYS_H

#include "Call.h"
#include "Kind.h"

namespace opkiln::python {

class Arrays {
public:
  Arrays(const opkiln_operator &Op, const CallArguments &Given,
         std::span<Tensor> Tensors)
      : Op(Op), Given(Given), Tensors(Tensors) {}

  /// Chooses the kind of the results: that of the first array that is not
  /// NumPy's, or else what the options say, or else `ImpliedKind` if any.
  void place(nb::handle ImpliedKind);
  /// Returns whether some input is left that is no array.
  bool borrowAll();
  void convertLiterals(std::span<const opkiln_value> Params);
  void allocate(int32_t Index, const opkiln_type &Type);

  Device device() const { return Where; }
  void *getStream(Device On) const;
  /// Another library may reuse or read its array as soon as the call returns.
  bool staysInStreamOrder() const;
  nb::object getResult(int32_t Index);

private:
  Argument nameOf(int32_t Index) const {
    return {Op.name, Op.tensors[Index].name};
  }
  bool makesNumPy() const { return ResultKind.is(*NumPyKind); }
  void borrowForeign(int32_t Index);
  /// False if it is no array.
  bool borrow(int32_t Index);

  const opkiln_operator &Op;
  const CallArguments &Given;
  std::span<Tensor> Tensors;
  nb::object ResultKind;
  Device Where;
  /// Whether `Where` is settled, and whether the caller settled it.
  bool IsPlaced = false;
  bool IsDeviceNamed = false;
};

} // namespace opkiln::python

#endif // OPKILN_PYTHON_ARRAYS_H
