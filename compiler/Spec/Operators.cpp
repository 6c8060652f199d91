#include "compiler/Spec/Operators.h"

#include "compiler/Spec/Forms.h"
#include "compiler/Spec/Limits.h"
#include "compiler/Spec/Modules.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace opkiln::spec {

static constexpr StringLiteral Extension = ".json";

std::vector<std::string> OperatorLoader::getDirs(StringRef Caller) const {
  std::vector<std::string> Dirs = {sys::path::parent_path(Caller).str()};
  append_range(Dirs, ImportDirs);
  return Dirs;
}

std::vector<std::string> OperatorLoader::list(StringRef Caller) const {
  return listStems(getDirs(Caller), Extension);
}

const Spec *OperatorLoader::find(const Identifier &Name, StringRef Caller,
                                 Diagnostics &Diag) {
  std::optional<std::string> Path =
      findFile(getDirs(Caller), Name.Text + Extension);
  bool IsForm = !Path;
  if (IsForm)
    Path = findFile(getDirs(Caller), getBaseName(Name.Text) + Extension);
  if (!Path)
    return nullptr;
  std::string Only = IsForm ? Name.Text : "";
  sys::fs::UniqueID File{};
  if (std::error_code Problem = sys::fs::getUniqueID(*Path, File))
    Diag.error(Name.Place, "cannot read '" + *Path + "': " + Problem.message());
  if (Chain.size() >= MaxCallDepth)
    Diag.error(Name.Place, "calls of operators are nested more than " +
                               Twine(MaxCallDepth) + " levels deep");
  if (Diag.failed())
    return nullptr;

  auto [Entry, IsNew] = Loaded.try_emplace({File, Only});
  std::optional<Spec> &Callee = Entry->second;
  if (IsNew) {
    Chain.push_back(Name.Text);
    if (auto Specs = load(Context, *Path, ImportDirs, *this, Only))
      Callee = std::move(Specs->front());
    else
      Diag.errorInCallee(Name.Place, toString(Specs.takeError()));
    Chain.pop_back();
  } else if (!Callee) {
    Diag.error(Name.Place, "operators cannot recurse: " + join(Chain, " -> ") +
                               " -> " + Name.Text);
  }
  return Callee ? &*Callee : nullptr;
}

} // namespace opkiln::spec
