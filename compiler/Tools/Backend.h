// The ways in which the command can run an operator.
#ifndef OPKILN_COMPILER_TOOLS_BACKEND_H
#define OPKILN_COMPILER_TOOLS_BACKEND_H

#include "compiler/Target/Target.h"
#include "compiler/Tools/Arguments.h"

namespace opkiln {

struct Backend {
  /// A target of the descriptor.
  std::string Name;
  DLDeviceType Device = kDLCPU;
  std::shared_ptr<const opkiln_operator> Descriptor;
};

/// Keeps the first of equal names.
llvm::Expected<std::vector<Target>>
parseTargets(llvm::ArrayRef<std::string> Names);

/// The CPU targets that this processor can run, the best last.
std::vector<std::string> getHostTargets();

/// Builds a shared library as `opkiln compile` does, and loads it for good.
llvm::Expected<const opkiln_operator *>
compileAndLoad(const Spec &Operator, llvm::ArrayRef<Target> Targets);

Backend getCompiled(const opkiln_operator &Descriptor, const Target &Machine);

/// The interpreter behind the real runtime, for calls with these dtypes.
Backend getInterpreter(const Spec &Operator, const opkiln_operator &Descriptor,
                       const Call &Arguments);

/// Drops the variants that this call does not use, to compile less.
void keepOnlyVariant(Spec &Operator, const Call &Arguments);

} // namespace opkiln

#endif // OPKILN_COMPILER_TOOLS_BACKEND_H
