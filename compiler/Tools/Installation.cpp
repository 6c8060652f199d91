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

struct Selection {
  std::string Path;
  /// Empty for all.
  std::string Operator;
};

Expected<Selection> findSpec(StringRef Name) {
  if (Name.empty())
    return createStringError(NoSpec);
  if (auto [Path, Operator] = Name.rsplit(':');
      !Operator.empty() && toIdentifier(Operator) == Operator &&
      !sys::fs::exists(Name))
    return Selection{Path.str(), Operator.str()};
  if (toIdentifier(Name) != Name)
    return Selection{Name.str()};
  static const std::map<std::string, std::string> Library = listLibrary();
  if (auto Found = Library.find(Name.str()); Found != Library.end())
    return Selection{Found->second, Found->first};
  if (sys::fs::is_regular_file(Name))
    return Selection{Name.str()};
  std::string Hint =
      sys::fs::is_regular_file(Name + ".json")
          ? ("; did you mean '" + Name + ".json'?").str()
          : suggest(Name, to_vector(make_first_range(Library)), "operators");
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

std::map<std::string, std::string> listLibrary() {
  std::map<std::string, std::string> Files;
  std::error_code Failure;
  for (sys::fs::directory_iterator Entry(getInstalledPath(LibraryDir), Failure),
       End;
       Entry != End && !Failure; Entry.increment(Failure)) {
    StringRef Name = sys::path::filename(Entry->path());
    if (Name.consume_back(".json") && Name != "schema")
      // A broken file keeps its own name, so that loading it says what is
      // wrong.
      for (const ListedOperator &Operator :
           expectedToOptional(listOperators(Entry->path()))
               .value_or(std::vector{ListedOperator{Name.str()}}))
        Files.emplace(Operator.Name, Entry->path());
  }
  return Files;
}

SpecLoader::SpecLoader(cl::SubCommand &Owner)
    : ImportDirs("I", cl::Prefix, cl::value_desc("dir"),
                 cl::desc("Also look for modules and called operators here"),
                 cl::sub(Owner)) {}

Expected<std::vector<Spec>> SpecLoader::loadNamed(StringRef Name) {
  Expected<Selection> Found = findSpec(Name);
  if (!Found)
    return Found.takeError();
  std::vector<std::string> Dirs = ImportDirs;
  Dirs.push_back(getInstalledPath(LibraryDir + "/lib"));
  Dirs.push_back(getInstalledPath(LibraryDir));
  Expected<std::vector<Spec>> Loaded =
      loadSpecs(getContext(), Found->Path, Dirs, Found->Operator);
  if (!Loaded)
    return make_error<Diagnostic>(toString(Loaded.takeError()));
  return Loaded;
}

Expected<Spec> SpecLoader::load(StringRef Name) {
  Expected<std::vector<Spec>> Loaded = loadNamed(Name);
  if (!Loaded)
    return Loaded.takeError();
  return std::move(Loaded->front());
}

Expected<std::vector<Spec>> SpecLoader::loadAll(ArrayRef<std::string> Names) {
  if (Names.empty())
    return createStringError(NoSpec);
  std::vector<Spec> Specs;
  for (const std::string &Name : Names) {
    Expected<std::vector<Spec>> Loaded = loadNamed(Name);
    if (!Loaded)
      return Loaded.takeError();
    std::ranges::move(*Loaded, std::back_inserter(Specs));
  }
  return Specs;
}

} // namespace opkiln
