// How headers, reference pages and messages spell the parts of a spec.
#ifndef OPKILN_COMPILER_EMIT_SIGNATURE_H
#define OPKILN_COMPILER_EMIT_SIGNATURE_H

#include "compiler/Spec/Spec.h"

namespace opkiln {

/// "take(a, indices, axis=0, mode=raise) -> out"
std::string formatSignature(const Spec &Operator);
/// "T[outer..., n, inner...]"
std::string formatRule(const Spec &Operator, const TensorDecl &Tensor);
/// "int32, int64"
std::string formatDTypes(opkiln_dtype_set Set);
/// "one of raise, wrap, clip"
std::string formatKind(const Spec &Operator, const Param &P);
/// As the command line takes it.
std::string formatParam(const Param &P, const ParamValue &Value);
/// Empty for a parameter that is required.
std::string formatDefault(const Spec &Operator, const Param &P);
/// "[2,?,3]"
std::string formatShape(llvm::ArrayRef<int64_t> Sizes);
/// The fewest digits that read back as `Value`.
std::string formatReal(double Value);
std::string formatReal(float Value);

/// The message of a check, with dots for its values.
std::string formatMessage(const Spec &Operator, const Check &Failed);

/// The constraints that the spec's author named, each once.
std::vector<const Check *> getNamedChecks(const Spec &Operator);

/// Replaces control characters, but for line breaks, by spaces. They could hide
/// or reorder what a reader sees.
std::string toVisibleText(llvm::StringRef Text);

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_SIGNATURE_H
