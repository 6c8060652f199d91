// The types of values, and how dtypes map onto them.
#ifndef OPKILN_COMPILER_SPEC_TYPES_H
#define OPKILN_COMPILER_SPEC_TYPES_H

#include "dialect/IR/DTypes.h"

namespace opkiln::spec {

enum class ScalarType : uint8_t {
  Bool,
  Int32,
  Int64,
  UInt32,
  UInt64,
  Float32,
  Float64,
  /// The elements of an "any" variable, by width.
  Opaque8,
  Opaque16,
  Opaque32,
  Opaque64,
};

constexpr bool isSigned(ScalarType Type) {
  return Type == ScalarType::Int32 || Type == ScalarType::Int64;
}
constexpr bool isUnsigned(ScalarType Type) {
  return Type == ScalarType::UInt32 || Type == ScalarType::UInt64;
}
constexpr bool isInteger(ScalarType Type) {
  return isSigned(Type) || isUnsigned(Type);
}
constexpr bool isFloat(ScalarType Type) {
  return Type == ScalarType::Float32 || Type == ScalarType::Float64;
}
constexpr bool isNumber(ScalarType Type) {
  return isInteger(Type) || isFloat(Type);
}
constexpr bool isOpaque(ScalarType Type) { return Type >= ScalarType::Opaque8; }

llvm::StringRef getName(ScalarType Type);
unsigned getWidth(ScalarType Type);
mlir::Type getIRType(mlir::MLIRContext *Context, ScalarType Type);
/// The dtype of the same name as a set, which is empty if there is none.
opkiln_dtype_set getOwnDType(ScalarType Type);

std::optional<ScalarType> parseScalarType(llvm::StringRef Name);
/// The names of value types and of dtypes.
llvm::SmallVector<llvm::StringRef> getTypeNames();

ScalarType getDefaultComputeType(opkiln_dtype DType);
ScalarType getOpaqueType(opkiln_dtype DType);
bool holdsExactly(ScalarType Type, opkiln_dtype DType);

/// A type as a value of the language, or a type variable in one variant.
struct TypeValue {
  ScalarType Compute = ScalarType::Int64;
  /// The dtypes that it may stand for.
  opkiln_dtype_set DTypes = 0;
  /// The type variable, if it is one.
  int32_t Variable = -1;

  static TypeValue of(ScalarType Type) { return {Type, getOwnDType(Type)}; }
  static std::optional<TypeValue> parse(llvm::StringRef Name);
};

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_TYPES_H
