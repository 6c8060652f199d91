// The source files of a spec, and the first error found in them.
#ifndef OPKILN_COMPILER_SPEC_DIAGNOSTICS_H
#define OPKILN_COMPILER_SPEC_DIAGNOSTICS_H

#include "mlir/IR/Location.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

#include <optional>

namespace opkiln::spec {

using llvm::ArrayRef;
using llvm::SmallVector;
using llvm::SMLoc;
using llvm::StringRef;
using llvm::Twine;

/// Code or a name, with the place in a file of each byte and of its end. JSON
/// escapes make the two differ.
struct SourceText {
  std::string Text;
  std::vector<SMLoc> Places;
};

/// Only the first error is kept. Code that reports one goes on with a harmless
/// stand-in, so callers check `failed` only where they would otherwise loop.
class Diagnostics {
public:
  /// The text of a UTF-8 file without its byte order mark. `From` is the import
  /// that names the file, if any.
  std::optional<StringRef> open(StringRef Path, SMLoc From = {});

  void error(SMLoc Place, const Twine &Message);
  /// Adds a second place, such as an earlier definition.
  void error(SMLoc Place, const Twine &Message, SMLoc NotePlace,
             const Twine &Note);
  /// Takes over the whole report of an operator that is called at `Place`.
  void errorInCallee(SMLoc Place, StringRef CalleeReport);
  bool failed() const { return !Report.empty(); }
  llvm::Error takeError() const;

  mlir::Location getLocation(mlir::MLIRContext *Context, SMLoc Place) const;

  /// The calls being inlined, outermost first. Errors end with a note for each.
  SmallVector<SMLoc> CallSites;

private:
  void append(SMLoc Place, StringRef Severity, const Twine &Message);

  llvm::SourceMgr Sources;
  std::string Report;
};

/// "; did you mean 'x'?" for the nearest of `Known`, or "" if none is near.
std::string suggest(StringRef Name, ArrayRef<StringRef> Known);

/// "1 value", "2 values".
std::string countOf(size_t Count, StringRef One, StringRef Many = {});

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_DIAGNOSTICS_H
