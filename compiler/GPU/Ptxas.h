// Assembles PTX ahead of time, which spares users the driver's compiler.
#ifndef OPKILN_COMPILER_GPU_PTXAS_H
#define OPKILN_COMPILER_GPU_PTXAS_H

#include "llvm/Support/Error.h"

namespace opkiln {

/// The cubin for a chip such as "sm_90"; empty if ptxas is not on the path.
llvm::Expected<std::string> assemblePTX(llvm::StringRef PTX,
                                        llvm::StringRef Chip);

} // namespace opkiln

#endif // OPKILN_COMPILER_GPU_PTXAS_H
