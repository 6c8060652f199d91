#include "compiler/Emit/Names.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace opkiln {

std::string toIdentifier(StringRef Text) {
  std::string Identifier = Text.str();
  std::ranges::replace_if(Identifier, [](char C) { return !isAlnum(C); }, '_');
  return Identifier;
}

std::string Names::getChoice(const Spec &Op, const Param &P,
                             StringRef Choice) const {
  return StringRef(getEnum(Op, P) + "_" + toIdentifier(Choice)).upper();
}

Error Names::check(ArrayRef<Spec> Operators) const {
  if (Prefix.empty() || !isAlpha(Prefix.front()) ||
      toIdentifier(Prefix) != Prefix)
    return createStringError(
        "the prefix is '" + Prefix +
        "', but it must be a letter, then letters, digits and underscores; "
        "choose one with --prefix");
  if (StringRef(Prefix).equals_insensitive("opkiln"))
    return createStringError("the prefix '" + Prefix +
                             "' is the runtime's own; choose another with "
                             "--prefix");

  StringMap<std::string> Owners = {{getLibrary(), "the list of operators"}};
  for (const Spec &Op : Operators) {
    std::string Owner = "'" + Op.Name + "' of " + Op.Files.front();
    std::vector<std::pair<std::string, std::string>> Defined = {
        {getCall(Op), Owner},
        {getInfer(Op), Owner},
        {getWorkspaceSize(Op), Owner},
        {getDescriptor(Op), Owner}};
    for (const Param &P : Op.Params) {
      if (P.Kind != OPKILN_PARAM_ENUM || !Op.FormOf.empty())
        continue;
      Defined.emplace_back("enum " + getEnum(Op, P), Owner);
      for (const std::string &Choice : P.Choices)
        Defined.emplace_back(getChoice(Op, P, Choice),
                             formatv("the choice '{0}' in {1}", Choice, Owner));
    }
    for (const auto &[Name, By] : Defined)
      if (auto [First, IsNew] = Owners.try_emplace(Name, By); !IsNew)
        return createStringError(
            formatv("{0} and {1} both need the C name '{2}'; rename one",
                    First->second, By, Name));
  }
  return Error::success();
}

} // namespace opkiln
