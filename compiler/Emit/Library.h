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
  /// That of every target, and of the runtime.
  Platform Host = Platform::X86_64;
  /// For a shared library: the platform's C compiler, and its options.
  std::vector<std::string> Linker = {"cc"};
};

/// Gives the library's bytes, which depend on the arguments alone.
llvm::Expected<std::string> buildLibrary(llvm::ArrayRef<Spec> Operators,
                                         const LibraryOptions &Options);

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_LIBRARY_H
