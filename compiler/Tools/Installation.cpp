#include "compiler/Tools/Installation.h"

#include "compiler/Emit/Names.h"
#include "compiler/Target/Compile.h"
#include "compiler/Tools/Command.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace opkiln {
namespace {

constexpr StringLiteral LibraryDir = "share/opkiln/specs";
constexpr StringLiteral NoSpec =
    "a spec is needed: a file, or an operator of 'opkiln list'";

mlir::MLIRContext &getContext() {
  // Never destroyed, since specs may be freed after the statics are.
  static auto *Context = [] {
    mlir::DialectRegistry Registry;
    registerDialects(Registry);
    auto *Fresh = new mlir::MLIRContext(Registry);
    // Loading a dialect is not safe while other threads compile.
    Fresh->loadAllAvailableDialects();
    return Fresh;
  }();
  return *Context;
}

Expected<std::string> findSpec(StringRef Name) {
  if (Name.empty())
    return createStringError(NoSpec);
  if (toIdentifier(Name) != Name)
    return Name.str();
  std::vector<std::string> Library = listLibrary();
  if (is_contained(Library, Name))
    return getInstalledPath(LibraryDir + "/" + Name + ".json");
  if (sys::fs::is_regular_file(Name))
    return Name.str();
  std::string Hint = sys::fs::is_regular_file(Name + ".json")
                         ? ("; did you mean '" + Name + ".json'?").str()
                         : suggest(Name, Library, "operators");
  return createStringError(
      "'" + Name + "' is neither a file nor an operator of the library" + Hint);
}

} // namespace

std::string getInstalledPath(const Twine &Relative) {
  std::string Executable = sys::fs::getMainExecutable("opkiln", nullptr);
  return (sys::path::parent_path(sys::path::parent_path(Executable)) + "/" +
          Relative)
      .str();
}

std::string getRuntimePath() {
  return getInstalledPath("lib/libopkiln_runtime.a");
}

std::vector<std::string> listLibrary() {
  std::vector<std::string> Names;
  std::error_code Failure;
  for (sys::fs::directory_iterator Entry(getInstalledPath(LibraryDir), Failure),
       End;
       Entry != End && !Failure; Entry.increment(Failure)) {
    StringRef Name = sys::path::filename(Entry->path());
    if (Name.consume_back(".json") && Name != "schema")
      Names.push_back(Name.str());
  }
  sort(Names);
  return Names;
}

SpecLoader::SpecLoader(cl::SubCommand &Owner)
    : ImportDirs("I", cl::Prefix, cl::value_desc("dir"),
                 cl::desc("Also look for modules and called operators here"),
                 cl::sub(Owner)) {}

Expected<Spec> SpecLoader::load(StringRef Name) {
  Expected<std::string> Path = findSpec(Name);
  if (!Path)
    return Path.takeError();
  std::vector<std::string> Dirs = ImportDirs;
  Dirs.push_back(getInstalledPath(LibraryDir + "/lib"));
  Dirs.push_back(getInstalledPath(LibraryDir));
  Expected<Spec> Loaded = loadSpec(getContext(), *Path, Dirs);
  if (!Loaded)
    return make_error<Diagnostic>(toString(Loaded.takeError()));
  return Loaded;
}

Expected<std::vector<Spec>> SpecLoader::loadAll(ArrayRef<std::string> Names) {
  if (Names.empty())
    return createStringError(NoSpec);
  std::vector<Spec> Specs;
  for (const std::string &Name : Names)
    if (Error E = load(Name).moveInto(Specs.emplace_back()))
      return E;
  return Specs;
}

} // namespace opkiln
