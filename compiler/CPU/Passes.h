// The CPU back end: from operators to vector code in functions.
#ifndef OPKILN_COMPILER_CPU_PASSES_H
#define OPKILN_COMPILER_CPU_PASSES_H

#include "compiler/Target/Target.h"
#include "dialect/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"

namespace opkiln {

/// A look-up in a longer array is quicker by loads than by permutations.
constexpr int64_t MostPermutedEntries = 256;

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/CPU/Passes.h.inc"

/// Leaves functions and plans, in `arith`, `scf`, `vector` and LLVM's dialect.
void buildCPUPipeline(mlir::OpPassManager &Passes, const Target &Machine);

} // namespace opkiln

#endif // OPKILN_COMPILER_CPU_PASSES_H
