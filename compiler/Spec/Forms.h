// Derives `random_X_like` and `sample_X` from the spec of `random_X`, and the
// tensor form of an operator whose parameters may be tensors.
#ifndef OPKILN_COMPILER_SPEC_FORMS_H
#define OPKILN_COMPILER_SPEC_FORMS_H

#include "compiler/Spec/Ast.h"
#include "compiler/Spec/JsonReader.h"
#include "compiler/Spec/Spec.h"

namespace opkiln::spec {

/// One of the operators that a file yields.
struct Form {
  /// A parameter of the file's own operator that is an input of this one.
  struct Lifted {
    std::string Param;
    Identifier Input;
    bool IsFloat = false;
  };

  std::string Name;
  /// An ordinary spec, but for `finishSignature` and `liftParams`.
  Json Root;
  std::vector<Lifted> Inputs;
  /// The body was written for scalars, and runs once for each row of inputs.
  bool RunsByRows = false;
  /// The output's last dimension is a row, as in opkiln_dimension.
  bool SplitsRows = false;
  std::unique_ptr<Form> TensorForm;
};

/// The file's own operator, then one for each member of its "forms".
std::vector<Form> listForms(const Json &Root, JsonReader &Reader);

/// Adds to the signature of `Derived` what a spec's keys cannot say.
void finishSignature(const Form &Derived, Spec &Signature, Diagnostics &Diag);

/// Makes the file's code that of `Derived`, in which lifted floats must be
/// finite. If it runs by rows, its last map takes in the constraints on lifted
/// parameters and the statements before it.
void liftParams(const Form &Derived, std::vector<Constraint> &Requires,
                Statements &Body, SyntaxArena &Arena, Diagnostics &Diag);

/// The dimensions in the value of "or_tensor".
size_t countDimensions(const Json &Rule, JsonReader &Reader);

/// The file that would yield an operator as one of its forms, without ".json".
std::string getBaseName(StringRef Operator);

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_FORMS_H
