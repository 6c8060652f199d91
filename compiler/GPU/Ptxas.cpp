#include "compiler/GPU/Ptxas.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace opkiln {
namespace {

Expected<std::string> readFile(StringRef Path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(Path);
  if (!File)
    return createFileError(Path, File.getError());
  return (*File)->getBuffer().str();
}

} // namespace

Expected<std::string> assemblePTX(StringRef PTX, StringRef Chip) {
  ErrorOr<std::string> Ptxas = sys::findProgramByName("ptxas");
  if (!Ptxas)
    return "";

  SmallString<128> Folder;
  if (std::error_code Code =
          sys::fs::createUniqueDirectory("opkiln-ptxas", Folder))
    return createFileError(Folder, Code);
  scope_exit Remove([&] { std::ignore = sys::fs::remove_directories(Folder); });
  std::string Source = (Folder + "/kernels.ptx").str();
  std::string Cubin = (Folder + "/kernels.cubin").str();
  std::string Log = (Folder + "/log").str();
  if (Error Failure = writeToOutput(Source, [&](raw_ostream &Out) {
        Out << PTX;
        return Error::success();
      }))
    return Failure;

  if (sys::ExecuteAndWait(*Ptxas, {*Ptxas, "-arch", Chip, Source, "-o", Cubin},
                          std::nullopt, {std::nullopt, Log, Log}) == 0)
    return readFile(Cubin);
  Expected<std::string> Message = readFile(Log);
  if (!Message)
    return Message;
  return createStringError(*Ptxas + " failed for " + Chip + ":\n" + *Message);
}

} // namespace opkiln
