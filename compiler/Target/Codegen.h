// LLVM's optimiser and code generator, set up for one processor.
#ifndef OPKILN_COMPILER_TARGET_CODEGEN_H
#define OPKILN_COMPILER_TARGET_CODEGEN_H

#include "compiler/Target/Target.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace opkiln {

class Codegen {
public:
  static Codegen forHost(Platform Host, opkiln_architecture Architecture);
  static Codegen forCUDA(llvm::StringRef Chip);

  /// Also gives the module this processor's triple and data layout.
  llvm::Error optimize(llvm::Module &Module) const;

  /// An object, or assembly text.
  std::string emit(llvm::Module &Module, llvm::CodeGenFileType Kind) const;

private:
  Codegen(llvm::StringRef TripleName, llvm::StringRef Processor,
          llvm::StringRef Features);

  std::unique_ptr<llvm::TargetMachine> Machine;
};

} // namespace opkiln

#endif // OPKILN_COMPILER_TARGET_CODEGEN_H
