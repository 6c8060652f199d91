#include "compiler/Emit/Files.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

#include <array>
#include <atomic>
#include <csignal>

using namespace llvm;

namespace opkiln {
namespace {

Error describeWrite(StringRef Path, std::error_code Code) {
  if (!Code)
    return Error::success();
  return createStringError("cannot write '" + Path + "': " + Code.message());
}

std::error_code writeInPlace(StringRef Path, StringRef Contents) {
  std::error_code Code;
  raw_fd_ostream Out(Path, Code);
  if (Code)
    return Code;
  Out << Contents;
  Out.flush();
  Code = Out.error();
  Out.clear_error();
  return Code;
}

/// A device or a pipe must be written to, not replaced.
bool isStream(StringRef Path) {
  return Path == "-" ||
         (sys::fs::exists(Path) && !sys::fs::is_regular_file(Path) &&
          !sys::fs::is_directory(Path));
}

void removeScratch(StringRef Path) {
  std::ignore = sys::fs::remove(Path);
  sys::DontRemoveFileOnSignal(Path);
}

/// Writes a file's contents beside it, under the name left in `Draft`.
std::error_code writeDraft(const OutputFile &File, std::string &Draft) {
  if (sys::fs::is_directory(File.Path))
    return std::make_error_code(std::errc::is_a_directory);
  // createUniqueFile would also replace a '%' in the user's own path.
  SmallString<16> Suffix;
  sys::fs::createUniquePath(".tmp-%%%%%%%%", Suffix, /*MakeAbsolute=*/false);
  std::string Path = File.Path + Suffix.c_str();
  int Descriptor = 0;
  if (std::error_code Code = sys::fs::openFileForWrite(
          Path, Descriptor, sys::fs::CD_CreateNew, sys::fs::OF_None,
          File.IsExecutable ? 0777 : 0666))
    return Code;
  Draft = Path;
  sys::RemoveFileOnSignal(Draft);
  if (std::error_code Code = sys::fs::closeFile(Descriptor))
    return Code;
  return writeInPlace(Draft, File.Contents);
}

bool isUpToDate(const OutputFile &File) {
  return File.OnlyIfChanged &&
         expectedToOptional(readFile(File.Path)) == File.Contents;
}

/// Holds back interrupts while it lives. A signal mask would leave them to the
/// other threads.
class Uninterrupted {
public:
  Uninterrupted() {
    struct sigaction Postpone = {};
    Postpone.sa_handler = [](int Signal) { Pending = Signal; };
    for (auto [Signal, Action] : zip_equal(Interrupts, Earlier))
      sigaction(Signal, &Postpone, &Action);
  }
  Uninterrupted(const Uninterrupted &) = delete;
  ~Uninterrupted() {
    for (auto [Signal, Action] : zip_equal(Interrupts, Earlier))
      sigaction(Signal, &Action, nullptr);
    if (int Signal = Pending.exchange(0))
      std::ignore = std::raise(Signal);
  }

private:
  static constexpr std::array Interrupts = {SIGHUP, SIGINT, SIGTERM};
  static inline std::atomic<int> Pending = 0;
  std::array<struct sigaction, Interrupts.size()> Earlier;
};

} // namespace

std::string toAbsolute(StringRef Path) {
  SmallString<128> Absolute = Path;
  std::ignore = sys::fs::make_absolute(Absolute);
  sys::path::remove_dots(Absolute);
  return Absolute.str().str();
}

Expected<std::string> readFile(StringRef Path) {
  auto Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return createStringError("cannot read '" + Path +
                             "': " + Buffer.getError().message());
  return (*Buffer)->getBuffer().str();
}

Error writeFiles(ArrayRef<OutputFile> Files) {
  StringSet<> Paths;
  for (const OutputFile &File : Files)
    if (!isStream(File.Path) && !Paths.insert(toAbsolute(File.Path)).second)
      return createStringError("two outputs are both named '" + File.Path +
                               "'");

  std::vector<std::string> Drafts(Files.size());
  scope_exit RemoveDrafts([&] { for_each(Drafts, removeScratch); });
  for (auto [File, Draft] : zip_equal(Files, Drafts)) {
    std::error_code Code;
    if (isStream(File.Path))
      Code = writeInPlace(File.Path, File.Contents);
    else if (!isUpToDate(File))
      Code = writeDraft(File, Draft);
    if (Code)
      return describeWrite(File.Path, Code);
  }
  Uninterrupted Together;
  for (auto [File, Draft] : zip_equal(Files, Drafts))
    if (!Draft.empty())
      if (Error E = describeWrite(File.Path, sys::fs::rename(Draft, File.Path)))
        return E;
  return Error::success();
}

ScratchFile::~ScratchFile() { removeScratch(Path); }

Error ScratchFile::create(StringRef Contents, StringRef Extension) {
  SmallString<128> Created;
  if (std::error_code Code =
          sys::fs::createTemporaryFile("opkiln", Extension, Created))
    return createStringError("cannot create a temporary file (see TMPDIR): " +
                             Code.message());
  Path = toAbsolute(Created);
  sys::RemoveFileOnSignal(Path);
  return describeWrite(Path, writeInPlace(Path, Contents));
}

} // namespace opkiln
