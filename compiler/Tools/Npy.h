// NumPy's .npy files.
#ifndef OPKILN_COMPILER_TOOLS_NPY_H
#define OPKILN_COMPILER_TOOLS_NPY_H

#include "compiler/Tools/HostTensor.h"

namespace opkiln {

/// Reads versions 1 to 3, in either order of axes and of bytes.
llvm::Expected<HostTensor> parseNpy(llvm::StringRef Bytes);

/// Requires a row-major tensor.
llvm::Expected<std::string> formatNpy(const HostTensor &Tensor);

} // namespace opkiln

#endif // OPKILN_COMPILER_TOOLS_NPY_H
