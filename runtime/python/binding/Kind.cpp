#include "Kind.h"

namespace opkiln::python {

// These have the layout of DLPack 1, which is newer than Debian's header.
constexpr uint32_t MajorVersion = 1;

struct ExchangeAPI {
  uint32_t Major;
  uint32_t Minor;
  const ExchangeAPI *Older;
  std::array<void *, 3> OwningFunctions;
  int (*Borrow)(void *Object, DLTensor *Borrowed);
  int (*CurrentStream)(DLDeviceType Type, int32_t DeviceId, void **Stream);
};

namespace {

struct VersionedTensor {
  static constexpr uint64_t IsReadOnly = 1;
  static constexpr uint64_t IsCopy = 2;

  uint32_t Major;
  uint32_t Minor;
  void *Manager;
  void (*Deleter)(VersionedTensor *);
  uint64_t Flags;
  DLTensor View;
};

template <typename T> const T *unwrap(nb::handle Capsule, const char *Name) {
  if (!PyCapsule_IsValid(Capsule.ptr(), Name))
    return nullptr;
  return static_cast<const T *>(PyCapsule_GetPointer(Capsule.ptr(), Name));
}

} // namespace

Kind::Kind(nb::handle Exchange, bool HasStreams)
    : HasStreams(HasStreams),
      API(unwrap<ExchangeAPI>(Exchange, "dlpack_exchange_api")) {
  while (API && API->Major != MajorVersion)
    API = API->Older;
}

bool Kind::borrowDirectly(Tensor &Into) const {
  if (!API || !API->Borrow)
    return false;
  DLTensor Borrowed;
  if (API->Borrow(Into.Array.ptr(), &Borrowed) != 0)
    throw nb::python_error();
  Into.assign(Borrowed);
  return true;
}

std::optional<void *> Kind::findStream(int32_t DeviceId) const {
  if (!API)
    return std::nullopt;
  void *Stream = nullptr;
  if (API->CurrentStream(kDLCUDA, DeviceId, &Stream) != 0)
    throw nb::python_error();
  return Stream;
}

// The capsule stays unconsumed, so that it frees the export when it goes.
void borrowCapsule(Tensor &Into, nb::object Capsule, Argument Where,
                   bool IsOutput) {
  const auto *Plain = unwrap<DLManagedTensor>(Capsule, "dltensor");
  const auto *Versioned =
      unwrap<VersionedTensor>(Capsule, "dltensor_versioned");
  if (!Plain && (!Versioned || Versioned->Major != MajorVersion))
    raise(PyExc_TypeError,
          "%s: the __dlpack__ of '%s' gave %R, which is no tensor of DLPack 0 "
          "or 1",
          Where.Operator, Where.Name, Capsule.ptr());
  if (IsOutput && Versioned &&
      Versioned->Flags &
          (VersionedTensor::IsReadOnly | VersionedTensor::IsCopy))
    raiseReadOnly(Where);
  Into.assign(Plain ? Plain->dl_tensor : Versioned->View);
  Into.Capsule = std::move(Capsule);
}

} // namespace opkiln::python
