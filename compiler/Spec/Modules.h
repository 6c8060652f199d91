// Finds, parses and links the modules that a spec imports.
#ifndef OPKILN_COMPILER_SPEC_MODULES_H
#define OPKILN_COMPILER_SPEC_MODULES_H

#include "compiler/Spec/Ast.h"
#include "llvm/Support/FileSystem/UniqueID.h"

#include <map>

namespace opkiln::spec {

/// One constant, or the functions that share a name.
using Overloads = SmallVector<const Definition *, 1>;

struct Module {
  std::string Path;
  ModuleSyntax Syntax;
  /// Its own definitions, and the public ones of the modules that it imports.
  std::map<std::string, Overloads, std::less<>> Visible;
  bool IsLinked = false;
};

class ModuleLoader {
public:
  ModuleLoader(ArrayRef<std::string> ImportDirs, SyntaxArena &Arena,
               Diagnostics &Diag)
      : ImportDirs(ImportDirs), Arena(Arena), Diag(Diag) {}

  /// Loads what `Importer` imports, and fills its table of names.
  void link(Module &Importer);

  /// Every module loaded so far.
  std::vector<std::string> Files;

private:
  const Module *load(const Identifier &Name, const Module &Importer);
  std::optional<std::string> find(const Identifier &Name,
                                  const Module &Importer);
  void checkDefinition(const Definition &Defined);
  void expose(const Definition &Defined, Module &Importer);

  ArrayRef<std::string> ImportDirs;
  SyntaxArena &Arena;
  Diagnostics &Diag;
  std::map<llvm::sys::fs::UniqueID, Module> Loaded;
  /// The imports in progress.
  std::vector<std::string> Chain;
};

/// The path of `Name` in the first of `Dirs` that has it.
std::optional<std::string> findFile(ArrayRef<std::string> Dirs,
                                    const Twine &Name);
/// The files in `Dirs` that have this extension, without it, in order.
std::vector<std::string> listStems(ArrayRef<std::string> Dirs,
                                   StringRef Ending);

/// Reports a name that is no identifier, or is a keyword or a type.
void checkNewName(const Identifier &Name, Diagnostics &Diag);
/// Reports a bad name or type among the parameters of a function.
void checkParameters(const Definition &Defined, Diagnostics &Diag);

SmallVector<StringRef> getBuiltinNames();

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_MODULES_H
