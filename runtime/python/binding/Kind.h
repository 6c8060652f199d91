// The native half of a library of arrays; opkiln/_kinds.py has the rest.
#ifndef OPKILN_PYTHON_KIND_H
#define OPKILN_PYTHON_KIND_H

#include "Tensor.h"

namespace opkiln::python {

struct ExchangeAPI;

class Kind {
public:
  /// `Exchange` is the capsule of DLPack's C exchange API, or None.
  Kind(nb::handle Exchange, bool HasStreams);

  static const Kind &of(nb::handle Object) {
    return *nb::inst_ptr<Kind>(Object);
  }

  /// Borrows without a Python call or any wait. False if the library cannot.
  bool borrowDirectly(Tensor &Into) const;
  /// Nothing if only Python can tell.
  std::optional<void *> findStream(int32_t DeviceId) const;

  /// Whether the library orders its own work after ours. If not, a call waits.
  bool HasStreams;

private:
  const ExchangeAPI *API = nullptr;
};

/// Borrows from the result of `__dlpack__`.
void borrowCapsule(Tensor &Into, nb::object Capsule, Argument Where,
                   bool IsOutput);

} // namespace opkiln::python

#endif // OPKILN_PYTHON_KIND_H
