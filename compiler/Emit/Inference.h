// An operator's shape and type rules, as IR and as host code.
#ifndef OPKILN_COMPILER_EMIT_INFERENCE_H
#define OPKILN_COMPILER_EMIT_INFERENCE_H

#include "compiler/Spec/Spec.h"
#include "llvm/IR/Module.h"

namespace opkiln {

/// A module with one `opkiln.inference`, whose rules are ordered so that one
/// round solves a complete call.
mlir::OwningOpRef<mlir::ModuleOp> buildInference(const Spec &Operator);

/// A module that defines the internal function that `getRulesName` names.
llvm::Expected<std::unique_ptr<llvm::Module>>
translateInference(const Spec &Operator, llvm::LLVMContext &Context);

inline std::string getRulesName(const Spec &Operator) {
  return Operator.Name + ".rules";
}

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_INFERENCE_H
