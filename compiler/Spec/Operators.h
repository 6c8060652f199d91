// Finds and loads the operators that a body calls.
#ifndef OPKILN_COMPILER_SPEC_OPERATORS_H
#define OPKILN_COMPILER_SPEC_OPERATORS_H

#include "compiler/Spec/Ast.h"
#include "compiler/Spec/Spec.h"
#include "llvm/Support/FileSystem/UniqueID.h"

#include <map>

namespace opkiln::spec {

class OperatorLoader {
public:
  OperatorLoader(mlir::MLIRContext &Context, ArrayRef<std::string> ImportDirs)
      : Context(Context), ImportDirs(ImportDirs) {}

  /// The operator that the file `Caller` knows by `Name`. It is null if there
  /// is none, and after an error.
  const Spec *find(const Identifier &Name, StringRef Caller, Diagnostics &Diag);

  /// As `find`, but only the signature, and its file as the one of `Files`. So
  /// it costs little, and two operators may name each other.
  std::optional<Spec> findSignature(const Identifier &Name, StringRef Caller,
                                    Diagnostics &Diag) const;

  /// The names that `Caller` could call, for suggestions.
  std::vector<std::string> list(StringRef Caller) const;

private:
  std::vector<std::string> getDirs(StringRef Caller) const;
  /// The file, and the name again if it is that of one of the file's forms.
  std::optional<std::pair<std::string, std::string>>
  locate(const std::string &Name, StringRef Caller) const;

  mlir::MLIRContext &Context;
  ArrayRef<std::string> ImportDirs;
  /// An entry is empty while it loads.
  std::map<std::pair<llvm::sys::fs::UniqueID, std::string>, std::optional<Spec>>
      Loaded;
  std::vector<std::string> Chain;
};

/// As `loadSpecs`, for a spec that may itself be called.
llvm::Expected<std::vector<Spec>> load(mlir::MLIRContext &Context,
                                       StringRef Path,
                                       ArrayRef<std::string> ImportDirs,
                                       OperatorLoader &Operators,
                                       StringRef Only);

/// Reads no more of an operator than its name and its signature.
llvm::Expected<Spec> loadSignature(StringRef Path, StringRef Only);

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_OPERATORS_H
