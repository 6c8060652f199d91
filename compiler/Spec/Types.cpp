#include "compiler/Spec/Types.h"

#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;

namespace opkiln::spec {
namespace {

struct TypeInfo {
  StringLiteral Name;
  unsigned Width;
  /// The dtypes whose every value it holds.
  opkiln_dtype_set Holds;
};

constexpr opkiln_dtype_set Bytes = setOf(OPKILN_INT8) | setOf(OPKILN_UINT8);
constexpr opkiln_dtype_set NarrowInts = Bytes | setOf(OPKILN_INT32);
constexpr opkiln_dtype_set NarrowFloats =
    setOf(OPKILN_FLOAT16) | setOf(OPKILN_BFLOAT16) | setOf(OPKILN_FLOAT32);

constexpr auto Infos = std::to_array<TypeInfo>({
    {"bool", 1, setOf(OPKILN_BOOL)},
    {"int32", 32, NarrowInts},
    {"int64", 64, NarrowInts | setOf(OPKILN_INT64)},
    {"uint32", 32, setOf(OPKILN_UINT8)},
    {"uint64", 64, setOf(OPKILN_UINT8)},
    {"float32", 32, Bytes | NarrowFloats},
    {"float64", 64, NarrowInts | NarrowFloats | setOf(OPKILN_FLOAT64)},
    {"any", 8, 0},
    {"any", 16, 0},
    {"any", 32, 0},
    {"any", 64, 0},
});

const TypeInfo &getInfo(ScalarType Type) {
  return Infos[static_cast<size_t>(Type)];
}

} // namespace

StringRef getName(ScalarType Type) { return getInfo(Type).Name; }

unsigned getWidth(ScalarType Type) { return getInfo(Type).Width; }

Type getIRType(MLIRContext *Context, ScalarType Type) {
  if (Type == ScalarType::Float32)
    return Float32Type::get(Context);
  if (Type == ScalarType::Float64)
    return Float64Type::get(Context);
  return IntegerType::get(Context, getWidth(Type));
}

opkiln_dtype_set getOwnDType(ScalarType Type) {
  std::optional<opkiln_dtype> DType = parseDType(getName(Type));
  return DType ? setOf(*DType) : 0;
}

std::optional<ScalarType> parseScalarType(StringRef Name) {
  for (auto [Code, Info] : llvm::enumerate(Infos))
    if (auto Type = static_cast<ScalarType>(Code);
        Info.Name == Name && !isOpaque(Type))
      return Type;
  return std::nullopt;
}

SmallVector<StringRef> getTypeNames() {
  SmallVector<StringRef> Names =
      llvm::map_to_vector(getMembers(AllDTypes), getDTypeName);
  Names.append({getName(ScalarType::UInt32), getName(ScalarType::UInt64)});
  return Names;
}

ScalarType getDefaultComputeType(opkiln_dtype DType) {
  return parseScalarType(getDTypeName(DType))
      .value_or(opkiln::isFloat(DType) ? ScalarType::Float32
                                       : ScalarType::Int32);
}

ScalarType getOpaqueType(opkiln_dtype DType) {
  return static_cast<ScalarType>(static_cast<unsigned>(ScalarType::Opaque8) +
                                 llvm::Log2_32(getByteSize(DType)));
}

bool holdsExactly(ScalarType Type, opkiln_dtype DType) {
  return getInfo(Type).Holds & setOf(DType);
}

std::optional<TypeValue> TypeValue::parse(StringRef Name) {
  if (std::optional<opkiln_dtype> DType = parseDType(Name))
    return TypeValue{getDefaultComputeType(*DType), setOf(*DType)};
  if (std::optional<ScalarType> Type = parseScalarType(Name))
    return of(*Type);
  return std::nullopt;
}

} // namespace opkiln::spec
