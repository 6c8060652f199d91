#include "compiler/Tools/LibraryFiles.h"

#include "compiler/Emit/Comments.h"
#include "compiler/Emit/CppHeader.h"
#include "compiler/Emit/Header.h"
#include "compiler/Tools/Backend.h"
#include "compiler/Tools/DeviceMemory.h"
#include "compiler/Tools/Installation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace opkiln {
namespace {

/// For a path that the user did not name.
Expected<std::string> claimHeaderPath(StringRef Path) {
  std::optional<std::string> Earlier = expectedToOptional(readFile(Path));
  if (Earlier && !StringRef(*Earlier).starts_with(HeaderBanner))
    return createStringError("the header would replace '" + Path +
                             "', which opkiln did not write; name the header "
                             "with --header");
  return Path.str();
}

/// It lies beside the C header, and is written alike.
Expected<OutputFile> emitCppHeader(ArrayRef<Spec> Specs, const Names &Naming,
                                   OutputFile Header) {
  SmallString<128> Path(Header.Path);
  sys::path::replace_extension(Path, "hpp");
  if (Error E = claimHeaderPath(Path).moveInto(Header.Path))
    return E;
  if (Error E = writeCppHeader(Specs, Naming).moveInto(Header.Contents))
    return E;
  return Header;
}

} // namespace

LibraryFiles::LibraryFiles(cl::SubCommand &Owner)
    : HeaderPath("header", cl::value_desc("file"), cl::sub(Owner),
                 cl::desc("The header (default: PREFIX.h beside the library)")),
      Host(
          "platform", cl::sub(Owner),
          cl::desc("The library's processors; targets for others are left out"),
          cl::values(
              clEnumValN(Platform::X86_64, "x86-64", "Linux on x86-64"),
              clEnumValN(Platform::AArch64, "aarch64", "Linux on AArch64"))),
      Runtime("runtime", cl::value_desc("file"), cl::sub(Owner),
              cl::desc("The runtime's static library, built for the platform")),
      Linker("linker", cl::value_desc("word"), cl::sub(Owner),
             cl::desc("The C compiler that links a shared library (default: "
                      "cc); again for each of its options")) {}

Expected<std::string>
LibraryFiles::chooseHeaderPath(StringRef Library, const Names &Naming) const {
  if (!HeaderPath.empty())
    return HeaderPath;
  SmallString<128> Path = sys::path::parent_path(Library);
  sys::path::append(Path, Naming.getPrefix() + ".h");
  return claimHeaderPath(Path);
}

StringRef LibraryFiles::getGivenOption() const {
  std::array<const cl::Option *, 4> Options = {&HeaderPath, &Host, &Runtime,
                                               std::addressof(Linker)};
  for (const cl::Option *Option : Options)
    if (Option->getNumOccurrences())
      return Option->ArgStr;
  return {};
}

/// Without --platform, the first target for a processor decides.
Error LibraryFiles::chooseTargets(ArrayRef<std::string> TargetNames,
                                  LibraryOptions &Options) const {
  std::vector<std::string> Wanted = TargetNames;
  if (Wanted.empty())
    Wanted = {"x86-64", "x86-64-v3", "x86-64-v4", "aarch64",
              DefaultGPUTarget.str()};
  std::vector<Target> &Targets = Options.Targets;
  if (Error E = parseTargets(Wanted).moveInto(Targets))
    return E;
  auto FirstCPU = find_if_not(Targets, std::mem_fn(&Target::isGPU));
  bool IsNamed = Host.getNumOccurrences();
  Options.Host = IsNamed || FirstCPU == Targets.end() ? Host : FirstCPU->Host;
  for (Target &Machine : Targets)
    if (Machine.isGPU())
      Machine.Host = Options.Host;

  auto IsForeign = [&](const Target &T) { return T.Host != Options.Host; };
  if (none_of(Targets, IsForeign))
    return Error::success();
  if (!IsNamed && !TargetNames.empty())
    return createStringError("--target names processors of two platforms, but "
                             "a library is for one; choose with --platform");
  erase_if(Targets, IsForeign);
  if (all_of(Targets, std::mem_fn(&Target::isGPU)))
    return createStringError("the platform is " +
                             getPlatformName(Options.Host) +
                             ", but none of its processors is among the "
                             "targets " +
                             join(Wanted, ", "));
  return Error::success();
}

Expected<std::vector<OutputFile>>
LibraryFiles::emit(ArrayRef<Spec> Specs, StringRef Path, const Names &Naming,
                   ArrayRef<std::string> TargetNames) const {
  StringRef Extension = sys::path::extension(Path);
  if (Path.empty())
    return createStringError("name the library with -o, or choose --emit");
  if (Extension != ".so" && Extension != ".a")
    return createStringError("-o is '" + Path +
                             "', but a library's name must end in .so or .a");
  bool IsShared = Extension == ".so";
  LibraryOptions Options{Naming, {}, Runtime};
  if (Runtime.empty())
    Options.Runtime = getRuntimePath();
  if (!Linker.empty())
    Options.Linker.assign(Linker.begin(), Linker.end());
  if (IsShared)
    Options.SharedName = sys::path::filename(Path);
  if (Error E = chooseTargets(TargetNames, Options))
    return E;

  OutputFile Library{Path.str(), "", IsShared}, Header{.OnlyIfChanged = true};
  if (Error E = writeHeader(Specs, Naming).moveInto(Header.Contents))
    return E;
  if (Error E = chooseHeaderPath(Path, Naming).moveInto(Header.Path))
    return E;
  Expected<OutputFile> CppHeader = emitCppHeader(Specs, Naming, Header);
  if (!CppHeader)
    return CppHeader.takeError();
  if (Error E = buildLibrary(Specs, Options).moveInto(Library.Contents))
    return E;
  return std::vector{Library, Header, *CppHeader};
}

} // namespace opkiln
