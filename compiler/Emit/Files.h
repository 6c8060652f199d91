// Whole files, read and written with errors that name them.
#ifndef OPKILN_COMPILER_EMIT_FILES_H
#define OPKILN_COMPILER_EMIT_FILES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace opkiln {

std::string toAbsolute(llvm::StringRef Path);

llvm::Expected<std::string> readFile(llvm::StringRef Path);

struct OutputFile {
  /// "-" is standard output.
  std::string Path;
  std::string Contents;
  bool IsExecutable = false;
  /// An equal file keeps its time, so that what depends on it is not rebuilt.
  bool OnlyIfChanged = false;
};

/// Replaces no file until all are written, and then all, in order, before an
/// interrupt takes effect.
llvm::Error writeFiles(llvm::ArrayRef<OutputFile> Files);

/// A temporary file that is removed with this object, or by a fatal signal. Its
/// path is absolute, so no program takes it for an option.
class ScratchFile {
public:
  ScratchFile() = default;
  ScratchFile(const ScratchFile &) = delete;
  ScratchFile &operator=(const ScratchFile &) = delete;
  ~ScratchFile();

  llvm::Error create(llvm::StringRef Contents, llvm::StringRef Extension);
  const std::string &getPath() const { return Path; }

private:
  std::string Path;
};

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_FILES_H
