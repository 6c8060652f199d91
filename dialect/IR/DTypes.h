// The dtypes of the C ABI, as the compiler names and stores them.
#ifndef OPKILN_DIALECT_IR_DTYPES_H
#define OPKILN_DIALECT_IR_DTYPES_H

#include "mlir/IR/Types.h"
#include "opkiln/opkiln.h"

#include <optional>

namespace opkiln {

constexpr opkiln_dtype_set setOf(opkiln_dtype DType) { return 1U << DType; }

constexpr opkiln_dtype_set AllDTypes =
    (setOf(OPKILN_FLOAT64) << 1) - setOf(OPKILN_BOOL);

llvm::SmallVector<opkiln_dtype> getMembers(opkiln_dtype_set Set);

llvm::StringRef getDTypeName(opkiln_dtype DType);
std::optional<opkiln_dtype> parseDType(llvm::StringRef Name);

unsigned getByteSize(opkiln_dtype DType);
bool isFloat(opkiln_dtype DType);

/// What memory holds: a bool is an `i8`, and integers are signless.
mlir::Type getStoredType(mlir::MLIRContext *Context, opkiln_dtype DType);

} // namespace opkiln

#endif // OPKILN_DIALECT_IR_DTYPES_H
