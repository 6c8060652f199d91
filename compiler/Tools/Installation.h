// The files that come with the command, in a build tree or an installed one.
#ifndef OPKILN_COMPILER_TOOLS_INSTALLATION_H
#define OPKILN_COMPILER_TOOLS_INSTALLATION_H

#include "compiler/Spec/Spec.h"
#include "llvm/Support/CommandLine.h"

#include <map>

namespace opkiln {

/// A path under the parent of the executable's directory.
std::string getInstalledPath(const llvm::Twine &Relative);
std::string getRuntimePath();

/// The file of each operator of the library.
std::map<std::string, std::string> listLibrary();

/// Loads the specs that a subcommand names, and gives it the option -I.
class SpecLoader {
public:
  explicit SpecLoader(llvm::cl::SubCommand &Owner);

  /// `Name` is an operator of the library, a file, or FILE:OPERATOR. Of a file
  /// with forms, this gives the first operator and `loadAll` every one.
  llvm::Expected<Spec> load(llvm::StringRef Name);
  llvm::Expected<std::vector<Spec>> loadAll(llvm::ArrayRef<std::string> Names);

private:
  llvm::Expected<std::vector<Spec>> loadNamed(llvm::StringRef Name);

  llvm::cl::list<std::string> ImportDirs;
};

} // namespace opkiln

#endif // OPKILN_COMPILER_TOOLS_INSTALLATION_H
