#include "compiler/Interpreter/Memory.h"

#include "opkiln/plan.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace mlir;

namespace opkiln::interpreter {

Nest::Nest(const uint64_t *Frame, size_t StrideSlot, int64_t Extent)
    : Nest(Extent, static_cast<int64_t>(Frame[StrideSlot])) {
  uint64_t ListSlot = Frame[StrideSlot + 1];
  if (ListSlot == 0)
    return;
  const auto *List = reinterpret_cast<const int64_t *>(Frame + ListSlot);
  Axes.clear();
  for (int64_t I = 0; I < List[0]; ++I)
    Axes.push_back({List[1 + 2 * I], List[2 + 2 * I]});
}

int64_t Nest::getOffset(int64_t Index) const {
  if (Index < 0 || Index >= Extent)
    llvm::reportFatalInternalError(llvm::formatv(
        "an access at index {0} of {1} is not guarded", Index, Extent));
  int64_t Offset = 0;
  for (auto [Size, Stride] : Axes) {
    Offset += Index % Size * Stride;
    Index /= Size;
  }
  return Offset;
}

Tensor::Tensor(TensorType Type, const uint64_t *Frame, size_t View,
               ArrayRef<int64_t> Extents)
    : Element(Type.getElementType()), Stored(Element),
      DType(static_cast<opkiln_dtype>(Frame[View + OPKILN_VIEW_DTYPE])),
      Borrowed(std::bit_cast<char *>(Frame[View + OPKILN_VIEW_DATA])) {
  if (Type.getStorage() && DType != OPKILN_DTYPE_UNKNOWN)
    Stored = getStoredType(Type.getContext(), DType);
  size_t Slot = View + OPKILN_VIEW_DIMENSIONS;
  for (int64_t Extent : Extents) {
    Dimensions.emplace_back(Frame, Slot, Extent);
    Slot += OPKILN_VIEW_SLOTS_PER_DIMENSION;
  }
}

Tensor::Tensor(TensorType Type, ArrayRef<int64_t> Extents)
    : Element(Type.getElementType()), Stored(Element) {
  int64_t Count = 1;
  for (int64_t Extent : llvm::reverse(Extents)) {
    Dimensions.insert(Dimensions.begin(), Nest(Extent, Count));
    Count *= Extent;
  }
  // Not zeros, so that a read before the first write shows.
  Owned.assign(Count * getElementBytes(), 0x5a);
}

size_t Tensor::getElementBytes() const {
  return llvm::divideCeil(Stored.getIntOrFloatBitWidth(), 8);
}

bool Tensor::isSigned() const {
  return DType != OPKILN_UINT8 && DType != OPKILN_BOOL;
}

char *Tensor::locate(ArrayRef<int64_t> Indices) {
  int64_t Offset = 0;
  for (auto [Dimension, Index] : llvm::zip_equal(Dimensions, Indices))
    Offset += Dimension.getOffset(Index);
  return (Borrowed ? Borrowed : Owned.data()) +
         Offset * static_cast<int64_t>(getElementBytes());
}

Bits Tensor::load(ArrayRef<int64_t> Indices) {
  Bits Value = 0;
  std::memcpy(&Value, locate(Indices), getElementBytes());
  if (Element.isInteger(1))
    return Value != 0;
  return convert(Value, Stored, Element, isSigned());
}

void Tensor::store(Bits Value, ArrayRef<int64_t> Indices) {
  Value = convert(Value, Element, Stored, isSigned());
  std::memcpy(locate(Indices), &Value, getElementBytes());
}

} // namespace opkiln::interpreter
