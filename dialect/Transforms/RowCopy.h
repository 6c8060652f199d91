// The CPU's loops that fetch and copy scattered rows.
#ifndef OPKILN_DIALECT_TRANSFORMS_ROWCOPY_H
#define OPKILN_DIALECT_TRANSFORMS_ROWCOPY_H

#include "dialect/Transforms/Emitter.h"

namespace opkiln {

constexpr int64_t CacheLine = 64;

/// Both take an address as an integer, and fetch into the nearest cache.
void emitLineHint(Emitter &E, mlir::Value Address);
void emitRowHint(Emitter &E, mlir::Value Address, mlir::Value Bytes);

/// Calls shared functions, which see only bytes. `GetBase` gives the address of
/// a tensor.
void emitCopyRows(Emitter &E, CopyRowsOp Op,
                  llvm::function_ref<mlir::Value(mlir::Value)> GetBase);

} // namespace opkiln

#endif // OPKILN_DIALECT_TRANSFORMS_ROWCOPY_H
