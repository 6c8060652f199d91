// The files that `opkiln compile` makes for a library, and the options on them.
#ifndef OPKILN_COMPILER_TOOLS_LIBRARYFILES_H
#define OPKILN_COMPILER_TOOLS_LIBRARYFILES_H

#include "compiler/Emit/Files.h"
#include "compiler/Emit/Library.h"
#include "llvm/Support/CommandLine.h"

namespace opkiln {

class LibraryFiles {
public:
  explicit LibraryFiles(llvm::cl::SubCommand &Owner);

  /// The library at `Path`, and then its headers. No target names stand for the
  /// default ones.
  llvm::Expected<std::vector<OutputFile>>
  emit(llvm::ArrayRef<Spec> Specs, llvm::StringRef Path, const Names &Naming,
       llvm::ArrayRef<std::string> TargetNames) const;

  /// The name of one of these options that the command line has, or nothing.
  llvm::StringRef getGivenOption() const;

private:
  llvm::Error chooseTargets(llvm::ArrayRef<std::string> TargetNames,
                            LibraryOptions &Options) const;
  llvm::Expected<std::string> chooseHeaderPath(llvm::StringRef Library,
                                               const Names &Naming) const;

  llvm::cl::opt<std::string> HeaderPath;
  llvm::cl::opt<Platform> Host;
  llvm::cl::opt<std::string> Runtime;
  llvm::cl::list<std::string> Linker;
};

} // namespace opkiln

#endif // OPKILN_COMPILER_TOOLS_LIBRARYFILES_H
