// An operator's IR without what does not shape its code, so that operators and
// variants that differ only in names or in unused arguments are compiled once.
#ifndef OPKILN_COMPILER_EMIT_PROGRAM_H
#define OPKILN_COMPILER_EMIT_PROGRAM_H

#include "compiler/Spec/Spec.h"
#include "compiler/Target/Compile.h"

namespace opkiln {

class Program {
public:
  explicit Program(const Spec &Operator);

  /// The distinct variants, each with only the arguments that it uses.
  mlir::ModuleOp getModule() const { return Module.get(); }

  /// What the symbols of its code start with. Equal names mean equal code.
  std::string getName(const Target &Machine) const;

  /// Turns the code of `getModule` into that of the operator: a plan for each
  /// of its variants, whose `prepare`, added to `Host`, first packs the frame.
  TargetCode adapt(TargetCode Code, llvm::Module &Host) const;

private:
  struct Variant {
    size_t Distinct = 0;
    /// For each argument slot of the code, that of the operator's frame.
    std::vector<int64_t> Sources;
    int32_t EndSlot = 0;
  };

  static Variant dropUnusedArguments(mlir::Operation *Operator);

  mlir::OwningOpRef<mlir::ModuleOp> Module;
  std::vector<Variant> Variants;
  std::string Stem, Digest;
};

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_PROGRAM_H
