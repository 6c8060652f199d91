// Slow paths as functions, of which a module holds one copy however many
// kernels take them.
#ifndef OPKILN_DIALECT_TRANSFORMS_SHAREDFUNCTIONS_H
#define OPKILN_DIALECT_TRANSFORMS_SHAREDFUNCTIONS_H

#include "dialect/Transforms/Emitter.h"

namespace opkiln {

/// Calls a function, which the first such call builds with `Body`. Its `Name`,
/// the types of `Arguments` and the further types in `Key` must determine that
/// body. One that reads slots takes the frame as its first argument.
Values callShared(Emitter &E, const llvm::Twine &Name, mlir::TypeRange Key,
                  mlir::ValueRange Arguments,
                  llvm::function_ref<Values(mlir::ValueRange)> Body);

/// Points a function's uses of the frame at its first argument, and moves its
/// arrays to the entry, where LLVM gives them fixed places.
void finishFunction(mlir::Block &Entry);

} // namespace opkiln

#endif // OPKILN_DIALECT_TRANSFORMS_SHAREDFUNCTIONS_H
