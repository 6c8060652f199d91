#include "compiler/Tools/HostTensor.h"

#include "compiler/Emit/Signature.h"
#include "opkiln/dtypes.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace llvm;

namespace opkiln {
namespace {

template <typename T> T read(const char *Address) {
  T Value;
  std::memcpy(&Value, Address, sizeof Value);
  return Value;
}

const fltSemantics &getSemantics(opkiln_dtype DType) {
  switch (DType) {
  case OPKILN_FLOAT16:
    return APFloat::IEEEhalf();
  case OPKILN_BFLOAT16:
    return APFloat::BFloat();
  case OPKILN_FLOAT32:
    return APFloat::IEEEsingle();
  default:
    return APFloat::IEEEdouble();
  }
}

APFloat roundTo(opkiln_dtype DType, Scalar Value) {
  APFloat Rounded(toReal(Value));
  bool LosesInfo = false;
  Rounded.convert(getSemantics(DType), APFloat::rmNearestTiesToEven,
                  &LosesInfo);
  return Rounded;
}

std::optional<int64_t> toInteger(Scalar Value) {
  if (const auto *Integer = std::get_if<int64_t>(&Value))
    return *Integer;
  double Real = toReal(Value);
  // Larger values may have been rounded on their way here.
  if (std::trunc(Real) != Real || std::abs(Real) > 0x1p53)
    return std::nullopt;
  return static_cast<int64_t>(Real);
}

} // namespace

double toReal(Scalar Value) {
  return std::visit([](auto Held) { return static_cast<double>(Held); }, Value);
}

bool fitsIn(Scalar Value, opkiln_dtype DType) {
  if (isFloat(DType))
    return !std::isfinite(toReal(Value)) || roundTo(DType, Value).isFinite();
  std::optional<int64_t> Integer = toInteger(Value);
  if (!Integer)
    return false;
  if (DType == OPKILN_BOOL || DType == OPKILN_UINT8)
    return isUIntN(DType == OPKILN_BOOL ? 1 : 8, *Integer);
  return isIntN(8 * getByteSize(DType), *Integer);
}

bool isSame(Scalar Left, Scalar Right) {
  if (!std::holds_alternative<double>(Left))
    return Left == Right;
  double L = toReal(Left), R = toReal(Right);
  return bit_cast<uint64_t>(L) == bit_cast<uint64_t>(R) ||
         (std::isnan(L) && std::isnan(R));
}

Expected<std::unique_ptr<WritableMemoryBuffer>> allocateBytes(uint64_t Count) {
  auto Bytes = WritableMemoryBuffer::getNewUninitMemBuffer(
      Count, "", Align(OPKILN_WORKSPACE_ALIGNMENT));
  if (!Bytes)
    return createStringError("cannot allocate " + Twine(Count) + " bytes");
  std::ranges::fill(Bytes->getBuffer(), '\xA5');
  return Bytes;
}

Expected<HostTensor> HostTensor::create(opkiln_dtype DType,
                                        ArrayRef<int64_t> Shape) {
  SmallVector<int64_t> Strides(Shape.size());
  int64_t Step = 1;
  for (size_t Axis = Shape.size(); Axis-- > 0;) {
    Strides[Axis] = Step;
    if (MulOverflow(Step, std::max<int64_t>(Shape[Axis], 1), Step) ||
        Step > INT64_MAX / 16)
      return createStringError("the shape " + formatShape(Shape) +
                               " is too large for any memory");
  }
  return create(DType, Shape, Strides, 0);
}

Expected<HostTensor> HostTensor::create(opkiln_dtype DType,
                                        ArrayRef<int64_t> Shape,
                                        ArrayRef<int64_t> Strides,
                                        int64_t Padding) {
  if (Shape.size() > OPKILN_MAX_RANK)
    return createStringError("the rank is " + Twine(Shape.size()) +
                             ", but the limit is " + Twine(OPKILN_MAX_RANK));
  HostTensor Tensor;
  Tensor.DType = DType;
  Tensor.Shape.assign(Shape);
  Tensor.Strides.assign(Strides);
  Tensor.Origin = Padding;
  int64_t Elements = Padding;
  if (!is_contained(Shape, 0)) {
    ++Elements;
    for (auto [Size, Stride] : zip_equal(Shape, Strides)) {
      Elements += (Size - 1) * std::abs(Stride);
      Tensor.Origin += (Size - 1) * std::max<int64_t>(-Stride, 0);
    }
  }
  if (Error E =
          allocateBytes(Elements * getByteSize(DType)).moveInto(Tensor.Storage))
    return E;
  return Tensor;
}

HostTensor HostTensor::createCount(int64_t Count) {
  HostTensor Tensor;
  Tensor.DType = OPKILN_INT64;
  Tensor.Shape = {Count};
  return Tensor;
}

Expected<HostTensor> HostTensor::clone() const {
  HostTensor Copy;
  Copy.DType = DType;
  Copy.Shape = Shape;
  Copy.Strides = Strides;
  Copy.Origin = Origin;
  if (!Storage)
    return Copy;
  if (Error E = allocateBytes(getBytes().size()).moveInto(Copy.Storage))
    return E;
  copy(getBytes(), Copy.getBytes().begin());
  return Copy;
}

opkiln_type HostTensor::getType() const {
  if (isAbsent())
    return {DType, OPKILN_ABSENT};
  opkiln_type Type = {DType, static_cast<int32_t>(Shape.size())};
  copy(Shape, Type.sizes);
  return Type;
}

int64_t HostTensor::getCount() const { return Storage ? product_of(Shape) : 0; }

void HostTensor::transpose() {
  std::ranges::reverse(Shape);
  std::ranges::reverse(Strides);
}

char *HostTensor::getAddress(int64_t Index) const {
  int64_t Element = Origin;
  for (size_t Axis = Shape.size(); Axis-- > 0; Index /= Shape[Axis])
    Element += Index % Shape[Axis] * Strides[Axis];
  return getBytes().data() + Element * getByteSize(DType);
}

Scalar HostTensor::load(int64_t Index) const {
  const char *Address = getAddress(Index);
  switch (DType) {
  case OPKILN_BOOL:
  case OPKILN_UINT8:
    return int64_t{read<uint8_t>(Address)};
  case OPKILN_INT8:
    return int64_t{read<int8_t>(Address)};
  case OPKILN_INT32:
    return int64_t{read<int32_t>(Address)};
  case OPKILN_INT64:
    return read<int64_t>(Address);
  case OPKILN_FLOAT32:
    return double{read<float>(Address)};
  case OPKILN_FLOAT64:
    return read<double>(Address);
  default:
    return APFloat(getSemantics(DType), APInt(16, read<uint16_t>(Address)))
        .convertToDouble();
  }
}

void HostTensor::store(int64_t Index, Scalar Value) {
  uint64_t Bits = isFloat(DType)
                      ? roundTo(DType, Value).bitcastToAPInt().getZExtValue()
                      : toInteger(Value).value_or(0);
  std::memcpy(getAddress(Index), &Bits, getByteSize(DType));
}

DLTensor HostTensor::describe(void *Data, DLDeviceType Device) {
  if (isCount())
    return opkiln_count(Shape.data());
  return {Data,
          {Device, 0},
          static_cast<int>(Shape.size()),
          opkiln_dtype_to_dlpack(DType),
          Shape.data(),
          Strides.data(),
          static_cast<uint64_t>(Origin) * getByteSize(DType)};
}

} // namespace opkiln
