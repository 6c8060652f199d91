// The files that an output was made from, as a rule for Make and Ninja.
#ifndef OPKILN_COMPILER_EMIT_DEPFILE_H
#define OPKILN_COMPILER_EMIT_DEPFILE_H

#include "llvm/Support/Error.h"

#include <set>

namespace opkiln {

llvm::Expected<std::string> writeDepfile(llvm::StringRef Output,
                                         const std::set<std::string> &Sources);

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_DEPFILE_H
