#include "compiler/Spec/Modules.h"

#include "compiler/Spec/Limits.h"
#include "compiler/Spec/Parser.h"
#include "compiler/Spec/Types.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace opkiln::spec {
namespace {

constexpr StringLiteral Extension = ".okl";

SourceText placeInFile(StringRef Text) {
  SourceText Result{Text.str(), {}};
  for (size_t I = 0; I <= Text.size(); ++I)
    Result.Places.push_back(SMLoc::getFromPointer(Text.begin() + I));
  return Result;
}

bool canOverload(const Definition &A, const Definition &B) {
  auto HaveOneType = [](const auto &P, const auto &Q) {
    return (P.Type ? P.Type->Text : "") == (Q.Type ? Q.Type->Text : "");
  };
  return !A.Value && !B.Value &&
         !llvm::equal(A.Parameters, B.Parameters, HaveOneType);
}

} // namespace

std::optional<std::string> findFile(ArrayRef<std::string> Dirs,
                                    const Twine &Name) {
  for (const std::string &Dir : Dirs) {
    SmallString<128> Path(Dir);
    sys::path::append(Path, Name);
    if (sys::fs::exists(Path))
      return Path.str().str();
  }
  return std::nullopt;
}

std::vector<std::string> listStems(ArrayRef<std::string> Dirs,
                                   StringRef Ending) {
  std::vector<std::string> Names;
  for (const std::string &Dir : Dirs) {
    std::error_code Problem;
    for (sys::fs::directory_iterator Entry(Dir.empty() ? "." : Dir, Problem),
         End;
         !Problem && Entry != End; Entry.increment(Problem))
      if (sys::path::extension(Entry->path()) == Ending)
        Names.push_back(sys::path::stem(Entry->path()).str());
  }
  llvm::sort(Names);
  return Names;
}

void checkNewName(const Identifier &Name, Diagnostics &Diag) {
  if (!isIdentifier(Name.Text))
    Diag.error(Name.Place, "'" + Name.Text +
                               "' is not a name: use ASCII letters, digits "
                               "and '_', with no digit first");
  else if (isKeyword(Name.Text))
    Diag.error(Name.Place, "'" + Name.Text + "' is a keyword");
  else if (TypeValue::parse(Name.Text))
    Diag.error(Name.Place, "'" + Name.Text + "' is the name of a type");
}

std::optional<std::string> ModuleLoader::find(const Identifier &Name,
                                              const Module &Importer) {
  std::vector<std::string> Dirs = {sys::path::parent_path(Importer.Path).str()};
  append_range(Dirs, ImportDirs);
  if (std::optional<std::string> Path = findFile(Dirs, Name.Text + Extension))
    return Path;
  std::vector<std::string> Known = listStems(Dirs, Extension);
  Diag.error(Name.Place,
             "no file '" + Name.Text + Extension +
                 "' is beside this one or on the import path" +
                 suggest(Name.Text, to_vector_of<StringRef>(Known)));
  return std::nullopt;
}

const Module *ModuleLoader::load(const Identifier &Name,
                                 const Module &Importer) {
  if (!isIdentifier(Name.Text))
    Diag.error(Name.Place, "'" + Name.Text +
                               "' is not a module's name; leave out the "
                               "folder and the extension");
  if (Chain.size() > MaxNesting)
    Diag.error(Name.Place, "imports are nested more than " + Twine(MaxNesting) +
                               " levels deep");
  std::optional<std::string> Path =
      Diag.failed() ? std::nullopt : find(Name, Importer);
  if (!Path)
    return nullptr;
  sys::fs::UniqueID File{};
  if (std::error_code Problem = sys::fs::getUniqueID(*Path, File)) {
    Diag.error(Name.Place, "cannot read '" + *Path + "': " + Problem.message());
    return nullptr;
  }

  auto [Entry, IsNew] = Loaded.try_emplace(File);
  Module &Result = Entry->second;
  if (!IsNew) {
    if (!Result.IsLinked)
      Diag.error(Name.Place,
                 "import cycle: " + join(Chain, " -> ") + " -> " + Name.Text);
    return &Result;
  }
  std::optional<StringRef> Text = Diag.open(*Path, Name.Place);
  if (!Text)
    return nullptr;
  Files.push_back(Result.Path = *Path);
  Result.Syntax = Parser(placeInFile(*Text), Arena, Diag).parseModule();
  Chain.push_back(Name.Text);
  link(Result);
  Chain.pop_back();
  return &Result;
}

void ModuleLoader::checkDefinition(const Definition &Defined) {
  checkNewName(Defined.Name, Diag);
  if (is_contained(getBuiltinNames(), Defined.Name.Text))
    Diag.error(Defined.Name.Place, "'" + Defined.Name.Text + "' is built in");
  checkParameters(Defined, Diag);
}

void checkParameters(const Definition &Defined, Diagnostics &Diag) {
  StringSet<> Seen;
  for (const auto &[Name, Type] : Defined.Parameters) {
    checkNewName(Name, Diag);
    if (!Seen.insert(Name.Text).second && Name.Text != "_")
      Diag.error(Name.Place, "duplicate parameter '" + Name.Text + "'");
    if (Type && !parseScalarType(Type->Text))
      Diag.error(Type->Place, "'" + Type->Text +
                                  "' is not a type of values: use bool, int32, "
                                  "int64, uint32, uint64, float32 or float64");
  }
}

void ModuleLoader::expose(const Definition &Defined, Module &Importer) {
  Overloads &Set = Importer.Visible[Defined.Name.Text];
  if (Diag.failed() || is_contained(Set, &Defined))
    return;
  for (const Definition *Earlier : Set)
    if (!canOverload(*Earlier, Defined))
      Diag.error(Defined.Name.Place,
                 "'" + Defined.Name.Text + "' is already defined",
                 Earlier->Name.Place, "defined here");
  Set.push_back(&Defined);
  if (Set.size() > MaxListLength)
    Diag.error(Defined.Name.Place, "'" + Defined.Name.Text +
                                       "' has more than " +
                                       Twine(MaxListLength) + " overloads");
}

void ModuleLoader::link(Module &Importer) {
  if (Importer.Syntax.Imports.size() > MaxListLength)
    Diag.error(Importer.Syntax.Imports[MaxListLength].Place,
               "this file has more than " + Twine(MaxListLength) + " imports");
  for (const Identifier &Name : Importer.Syntax.Imports)
    if (const Module *Imported = load(Name, Importer))
      for (const Definition &Defined : Imported->Syntax.Definitions)
        if (!Defined.Name.Text.starts_with('_'))
          expose(Defined, Importer);
  for (Definition &Defined : Importer.Syntax.Definitions) {
    Defined.Home = &Importer;
    checkDefinition(Defined);
    expose(Defined, Importer);
  }
  Importer.IsLinked = true;
}

} // namespace opkiln::spec
