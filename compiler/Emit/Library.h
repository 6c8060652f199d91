// Compiles operators to a library that needs nothing but libc.
#ifndef OPKILN_COMPILER_EMIT_LIBRARY_H
#define OPKILN_COMPILER_EMIT_LIBRARY_H

#include "compiler/Emit/Names.h"
#include "compiler/Target/Target.h"

namespace opkiln {

struct LibraryOptions {
  Names Naming;
  /// With none, the library's operators can infer but not run.
  std::vector<Target> Targets;
  /// The path of the runtime's static library.
  std::string Runtime;
  /// A shared library's file name; empty for a static library.
  std::string SharedName;
};

/// Gives the library's bytes, which depend on the arguments alone.
llvm::Expected<std::string> buildLibrary(llvm::ArrayRef<Spec> Operators,
                                         const LibraryOptions &Options);

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_LIBRARY_H
