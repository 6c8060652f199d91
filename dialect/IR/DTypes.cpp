#include "dialect/IR/DTypes.h"

#include "mlir/IR/BuiltinTypes.h"

#include <array>

using namespace mlir;

namespace opkiln {
namespace {

struct DTypeInfo {
  StringLiteral Name;
  unsigned Bytes;
};

constexpr std::array<DTypeInfo, OPKILN_FLOAT64 + 1> Infos = {{
    {"?", 0},
    {"bool", 1},
    {"int8", 1},
    {"uint8", 1},
    {"int32", 4},
    {"int64", 8},
    {"float16", 2},
    {"bfloat16", 2},
    {"float32", 4},
    {"float64", 8},
}};

} // namespace

SmallVector<opkiln_dtype> getMembers(opkiln_dtype_set Set) {
  SmallVector<opkiln_dtype> Members;
  for (unsigned Code = OPKILN_BOOL; Code <= OPKILN_FLOAT64; ++Code)
    if (auto DType = static_cast<opkiln_dtype>(Code); Set & setOf(DType))
      Members.push_back(DType);
  return Members;
}

StringRef getDTypeName(opkiln_dtype DType) { return Infos[DType].Name; }

std::optional<opkiln_dtype> parseDType(StringRef Name) {
  for (opkiln_dtype DType : getMembers(AllDTypes))
    if (getDTypeName(DType) == Name)
      return DType;
  return std::nullopt;
}

unsigned getByteSize(opkiln_dtype DType) { return Infos[DType].Bytes; }

bool isFloat(opkiln_dtype DType) { return DType >= OPKILN_FLOAT16; }

Type getStoredType(MLIRContext *Context, opkiln_dtype DType) {
  switch (DType) {
  case OPKILN_FLOAT16:
    return Float16Type::get(Context);
  case OPKILN_BFLOAT16:
    return BFloat16Type::get(Context);
  case OPKILN_FLOAT32:
    return Float32Type::get(Context);
  case OPKILN_FLOAT64:
    return Float64Type::get(Context);
  default:
    return IntegerType::get(Context, 8 * getByteSize(DType));
  }
}

} // namespace opkiln
