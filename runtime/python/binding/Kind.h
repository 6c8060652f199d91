// The native half of a library of arrays; opkiln/_kinds.py has the rest.
#ifndef OPKILN_PYTHON_KIND_H
#define OPKILN_PYTHON_KIND_H

#include "Tensor.h"

namespace opkiln::python {

struct ExchangeAPI;

class Kind {
public:
  /// `Exchange` is the capsule of DLPack's C exchange API, or None.
  Kind(nb::handle Exchange, bool HasStreams, bool IsTorch);

  static const Kind &of(nb::handle Object) {
    return *nb::inst_ptr<Kind>(Object);
  }

  /// Borrows without a Python call or any wait. False if the library cannot.
  bool borrowDirectly(Tensor &Into) const;
  /// Nothing if only Python can tell.
  std::optional<void *> findStream(int32_t DeviceId) const;

  /// Whether the library orders its own work after ours. If not, a call waits.
  bool HasStreams;
  /// Whether the shortcuts of Torch.h apply.
  bool IsTorch;

private:
  const ExchangeAPI *API = nullptr;
};

inline constinit Lazy NumPyKind("opkiln._kinds", "NUMPY");

/// None for what is no array: a list, a scalar and the like.
nb::object getKind(nb::handle Value);

/// Reads the options `kind` and `device`. Any of the three may be null.
std::pair<nb::object, Device> chooseKind(const char *Operator, nb::handle Name,
                                         nb::handle Place, nb::handle Implied);

/// Gives `Into` an array, which is yet to be borrowed.
void allocateOfKind(nb::handle Owner, Tensor &Into, const opkiln_type &Type,
                    Device Where);

/// Borrows from the result of `__dlpack__`.
void borrowCapsule(Tensor &Into, nb::object Capsule, Argument Where,
                   bool IsOutput);

} // namespace opkiln::python

#endif // OPKILN_PYTHON_KIND_H
