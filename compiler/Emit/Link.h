// Joins objects and the runtime into the bytes of one library.
#ifndef OPKILN_COMPILER_EMIT_LINK_H
#define OPKILN_COMPILER_EMIT_LINK_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace opkiln {

struct Object {
  std::string Name;
  std::string Contents;
};

/// The runtime's members stay apart, so a program that links two such archives
/// takes the runtime from one of them.
llvm::Expected<std::string> linkStatic(llvm::ArrayRef<Object> Objects,
                                       llvm::StringRef Runtime);

/// `Archive` is what `linkStatic` gives. `Linker` is a C compiler, and then its
/// options.
llvm::Expected<std::string> linkShared(llvm::StringRef Archive,
                                       llvm::ArrayRef<std::string> Linker,
                                       llvm::StringRef SharedName,
                                       llvm::ArrayRef<std::string> Exports);

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_LINK_H
