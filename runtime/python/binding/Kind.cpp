#include "Kind.h"

#include "NumPy.h"
#include "Torch.h"
#include "opkiln/dtypes.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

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

Lazy KindsByType("opkiln._kinds", "KINDS_BY_TYPE");
Lazy KindsByName("opkiln._kinds", "KINDS_ON_THE_CPU");
Lazy FindKind("opkiln._kinds", "find_kind");
Lazy Choose("opkiln._kinds", "choose");
Method MakeEmpty("empty");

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

Kind::Kind(nb::handle Exchange, bool HasStreams, bool IsTorch)
    : HasStreams(HasStreams), IsTorch(IsTorch),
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

nb::object getKind(nb::handle Value) {
  if (isPlainNumPy(Value))
    return nb::borrow(*NumPyKind);
  return cached(*KindsByType, Value.type(), [&] { return (*FindKind)(Value); });
}

std::pair<nb::object, Device> chooseKind(const char *Operator, nb::handle Name,
                                         nb::handle Place, nb::handle Implied) {
  auto OrNone = [](nb::handle Value) { return Value ? Value : Py_None; };
  if (Name && OrNone(Place).is_none())
    if (PyObject *Known = PyDict_GetItem((*KindsByName).ptr(), Name.ptr()))
      return {nb::borrow(Known), std::nullopt};
  return nb::cast<std::pair<nb::object, Device>>(
      (*Choose)(Operator, OrNone(Name), OrNone(Place), OrNone(Implied)));
}

void allocateOfKind(nb::handle Owner, Tensor &Into, const opkiln_type &Type,
                    Device Where) {
  if (Kind::of(Owner).IsTorch && !Where) {
    Into.Array = makeCPUTensor(Type);
    return;
  }
  Into.Array = MakeEmpty(Owner, toTuple(std::span(Type.sizes, Type.rank)),
                         opkiln_dtype_name(Type.dtype), Where);
  Into.IsFresh = true;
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
