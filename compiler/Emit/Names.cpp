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

std::string toCppName(StringRef Text) {
  // The keywords of C++, then the macros of GCC and libc that are not capitals.
  static constexpr StringLiteral Reserved =
      "alignas alignof and and_eq asm auto bitand bitor bool break case catch "
      "char char8_t char16_t char32_t class co_await co_return co_yield compl "
      "concept const const_cast consteval constexpr constinit continue "
      "contract_assert decltype default delete do double dynamic_cast else "
      "enum explicit export extern false float for friend goto if inline int "
      "long mutable namespace new noexcept not not_eq nullptr operator or "
      "or_eq private protected public register reinterpret_cast requires "
      "return short signed sizeof static static_assert static_cast struct "
      "switch template this thread_local throw true try typedef typeid "
      "typename typeof union unsigned using virtual void volatile wchar_t "
      "while xor xor_eq "
      "alloca assert errno linux offsetof setjmp stderr stdin stdout unix "
      "va_arg va_copy va_end va_start";
  // Underscores are trimmed first, so that no two names get one spelling.
  std::string Name = toIdentifier(Text);
  StringRef Core = StringRef(Name).trim('_');
  if (!Core.empty() && isDigit(Core.front()))
    return "_" + Name;
  bool MayClash =
      none_of(Core, isLower) || is_contained(split(Reserved, ' '), Core);
  return MayClash ? Name + "_" : Name;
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
    auto DefineInCpp = [&](StringRef Name) {
      Defined.emplace_back(Prefix + "::" + Name.str(), Owner);
    };
    for (const char *Suffix : {"", "_infer", "_workspace_size"})
      DefineInCpp(toCppName(Op.Name + Suffix));
    DefineInCpp(getCppParams(Op));
    for (const Param &P : Op.Params) {
      if (P.Kind != OPKILN_PARAM_ENUM || !Op.FormOf.empty())
        continue;
      Defined.emplace_back("enum " + getEnum(Op, P), Owner);
      DefineInCpp(getCppEnum(Op, P));
      for (const std::string &Choice : P.Choices)
        Defined.emplace_back(getChoice(Op, P, Choice),
                             formatv("the choice '{0}' in {1}", Choice, Owner));
    }
    for (const auto &[Name, By] : Defined)
      if (auto [First, IsNew] = Owners.try_emplace(Name, By); !IsNew)
        return createStringError(formatv(
            "{0} and {1} both need the {2} name '{3}'; rename one",
            First->second, By, is_contained(Name, ':') ? "C++" : "C", Name));
  }
  return Error::success();
}

} // namespace opkiln
