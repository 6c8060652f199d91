// Derives `random_X_like` and `sample_X` from the spec of `random_X`.
#ifndef OPKILN_COMPILER_SPEC_FORMS_H
#define OPKILN_COMPILER_SPEC_FORMS_H

#include "compiler/Spec/Ast.h"
#include "compiler/Spec/Json.h"

namespace opkiln::spec {

/// One of the operators that a file yields.
struct Form {
  /// A parameter of `random_X` that is an input of `sample_X`.
  struct Lifted {
    std::string Param;
    Identifier Input;
    bool IsFloat = false;
  };

  std::string Name;
  /// An ordinary spec, but for `moveSetUpIntoMap`.
  Json Root;
  std::vector<Lifted> Inputs;
};

/// The file's own operator, then one for each member of its "forms".
std::vector<Form> listForms(const Json &Root, JsonReader &Reader);

/// Makes the code of `random_X` that of `Derived`: its last map takes in the
/// constraints on lifted parameters and the statements before it. Does nothing
/// if no parameter is lifted.
void moveSetUpIntoMap(const Form &Derived, std::vector<Constraint> &Requires,
                      Statements &Body, SyntaxArena &Arena, Diagnostics &Diag);

/// The file that would yield an operator as one of its forms, without ".json".
std::string getBaseName(StringRef Operator);

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_FORMS_H
