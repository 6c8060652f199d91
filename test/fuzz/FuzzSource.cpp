// Loads any bytes as a spec, or as the module of a spec that calls into it.
#include "compiler/Emit/Reference.h"
#include "compiler/Spec/Spec.h"
#include "llvm/Support/FileSystem.h"

#include <filesystem>
#include <fstream>

using namespace llvm;

namespace {

/// A context never frees a location or a constant.
constexpr unsigned LoadsPerContext = 2000;

class ScratchFolder {
public:
  ScratchFolder() {
    cantFail(errorCodeToError(sys::fs::createUniqueDirectory("fuzz", Path)));
  }
  ~ScratchFolder() { std::filesystem::remove_all(getPath()); }

  std::string getPath() const { return std::string(Path); }
  std::string save(StringRef Name, StringRef Bytes) const {
    std::string File = (Path + "/" + Name).str();
    // Writing over a file would make some file systems flush it.
    std::filesystem::remove(File);
    std::ofstream(File) << std::string_view(Bytes);
    return File;
  }

private:
  SmallString<128> Path;
};

mlir::MLIRContext &getContext() {
  static std::optional<mlir::MLIRContext> Context;
  if (static unsigned Loads = 0; Loads++ % LoadsPerContext == 0)
    Context.emplace(mlir::MLIRContext::Threading::DISABLED);
  return *Context;
}

std::string saveAsSpec(const ScratchFolder &Folder, StringRef Bytes) {
  if (Bytes.starts_with("{"))
    return Folder.save("case.json", Bytes);
  Folder.save("case.okl", Bytes);
  std::string Callers = OPKILN_SOURCE_DIR "/test/Spec/Inputs/";
  return Callers + (Bytes.contains("fn main") ? "whole.json" : "element.json");
}

} // namespace

// libLLVM is not instrumented, so it would not undo what its headers poison.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0";
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  static const ScratchFolder Folder;
  StringRef Bytes(Data, Size);
  Expected<std::vector<opkiln::Spec>> Specs =
      opkiln::loadSpecs(getContext(), saveAsSpec(Folder, Bytes),
                        {Folder.getPath(), OPKILN_SOURCE_DIR "/specs/lib",
                         OPKILN_SOURCE_DIR "/specs"});
  std::string Text =
      Specs ? opkiln::writeReference(*Specs) : toString(Specs.takeError());
  // A message quotes the source.
  constexpr StringLiteral OwnFault = "internal error";
  if (Text.empty() ||
      (StringRef(Text).contains(OwnFault) && !Bytes.contains(OwnFault)))
    reportFatalInternalError(Twine(Text));
  return 0;
}
