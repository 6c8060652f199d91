// What the CUDA driver loads: PTX, and a cubin where ptxas is on the path,
// which spares users the driver's compiler.
#ifndef OPKILN_COMPILER_EMIT_IMAGES_H
#define OPKILN_COMPILER_EMIT_IMAGES_H

#include "compiler/Target/Compile.h"

namespace opkiln {

/// Moves the code's PTX, if it has any, and the cubin into a further object.
llvm::Error embedImages(TargetCode &Code, const Target &Machine);

/// Changes with the ptxas that `embedImages` would run.
std::string describePtxas();

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_IMAGES_H
