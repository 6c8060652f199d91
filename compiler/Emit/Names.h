// The C and C++ names that a generated library defines.
#ifndef OPKILN_COMPILER_EMIT_NAMES_H
#define OPKILN_COMPILER_EMIT_NAMES_H

#include "compiler/Spec/Spec.h"

namespace opkiln {

/// What a program that opens a shared library by its path looks up.
constexpr llvm::StringLiteral SharedEntryName = "opkiln_get_library";

/// Replaces each character that a C identifier cannot hold by an underscore.
std::string toIdentifier(llvm::StringRef Text);

/// Likewise, and adds an underscore to what may be a keyword or a macro.
std::string toCppName(llvm::StringRef Text);

class Names {
public:
  explicit Names(llvm::StringRef Prefix) : Prefix(Prefix) {}

  llvm::StringRef getPrefix() const { return Prefix; }
  std::string getLibrary() const { return Prefix + "_library"; }
  std::string getCall(const Spec &Op) const { return Prefix + "_" + Op.Name; }
  std::string getInfer(const Spec &Op) const { return getCall(Op) + "_infer"; }
  std::string getWorkspaceSize(const Spec &Op) const {
    return getCall(Op) + "_workspace_size";
  }
  std::string getDescriptor(const Spec &Op) const {
    return getCall(Op) + "_operator";
  }
  std::string getTensorFormDescriptor(const Spec &Op) const {
    return getCall(Op) + TensorFormSuffix.str() + "_operator";
  }
  /// A tensor form shares the enums of its operator.
  std::string getEnum(const Spec &Op, const Param &P) const {
    return Prefix + "_" + Op.getPublicName() + "_" + P.Name;
  }
  std::string getChoice(const Spec &Op, const Param &P,
                        llvm::StringRef Choice) const;
  /// The prefix keeps a spec's names clear of keywords, macros and our locals.
  static std::string getArgument(const std::string &Name) {
    return "arg_" + Name;
  }

  /// These lie in the namespace of the prefix.
  static std::string getCppEnum(const Spec &Op, const Param &P) {
    return toCppName(Op.getPublicName() + "_" + P.Name);
  }
  static std::string getCppParams(const Spec &Op) {
    return Op.Name + "_params";
  }

  /// Refuses a prefix that C cannot use, and names that would be defined twice.
  llvm::Error check(llvm::ArrayRef<Spec> Operators) const;

private:
  std::string Prefix;
};

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_NAMES_H
