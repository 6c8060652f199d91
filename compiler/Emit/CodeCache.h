// Compiled code, kept between runs in the directory that OPKILN_KERNEL_CACHE
// names. Without that variable nothing is kept.
#ifndef OPKILN_COMPILER_EMIT_CODECACHE_H
#define OPKILN_COMPILER_EMIT_CODECACHE_H

#include "compiler/Target/Compile.h"

namespace opkiln {

/// 128 bits, in hexadecimal.
std::string digest(llvm::StringRef Bytes);

/// Changes with the sources of the passes and the code generator, and with
/// LLVM.
std::string getCompilerDigest();

/// As `compile`, then `embedImages`. `Name` must change whenever the variants,
/// the target or the compiler do.
llvm::Expected<TargetCode> compileOnce(mlir::ModuleOp Variants,
                                       const Target &Machine,
                                       llvm::StringRef Name);

/// Removes what has not been used for a week.
void pruneCodeCache();

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_CODECACHE_H
