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

std::optional<std::pair<std::string, std::string>>
OperatorLoader::locate(const std::string &Name, StringRef Caller) const {
  if (auto Path = findFile(getDirs(Caller), Name + Extension))
    return std::pair(*Path, "");
  if (auto Path = findFile(getDirs(Caller), getBaseName(Name) + Extension))
    return std::pair(*Path, Name);
  return std::nullopt;
}

std::optional<Spec> OperatorLoader::findSignature(const Identifier &Name,
                                                  StringRef Caller,
                                                  Diagnostics &Diag) const {
  auto Found = locate(Name.Text, Caller);
  if (!Found)
    return std::nullopt;
  Expected<Spec> Signature = loadSignature(Found->first, Found->second);
  if (Signature)
    return std::move(*Signature);
  Diag.errorInCallee(Name.Place, toString(Signature.takeError()));
  return std::nullopt;
}

const Spec *OperatorLoader::find(const Identifier &Name, StringRef Caller,
                                 Diagnostics &Diag) {
  auto Found = locate(Name.Text, Caller);
  if (!Found)
    return nullptr;
  const auto &[Path, Only] = *Found;
  sys::fs::UniqueID File{};
  if (std::error_code Problem = sys::fs::getUniqueID(Path, File))
    Diag.error(Name.Place, "cannot read '" + Path + "': " + Problem.message());
  if (Chain.size() >= MaxCallDepth)
    Diag.error(Name.Place, "calls of operators are nested more than " +
                               Twine(MaxCallDepth) + " levels deep");
  if (Diag.failed())
    return nullptr;

  auto [Entry, IsNew] = Loaded.try_emplace({File, Only});
  std::optional<Spec> &Callee = Entry->second;
  if (IsNew) {
    Chain.push_back(Name.Text);
    if (auto Specs = load(Context, Path, ImportDirs, *this, Only))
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
