// The static data through which users and the runtime know an operator.
#ifndef OPKILN_COMPILER_EMIT_DESCRIPTOR_H
#define OPKILN_COMPILER_EMIT_DESCRIPTOR_H

#include "compiler/Emit/Names.h"
#include "compiler/Target/Compile.h"

namespace opkiln {

/// Adds the exported opkiln_operator to the module of `translateInference`.
/// `Code` has one entry for each of `Targets`.
void addDescriptor(llvm::Module &Host, const Spec &Operator,
                   const Names &Naming, llvm::ArrayRef<Target> Targets,
                   llvm::ArrayRef<TargetCode> Code);

/// Adds an opkiln_library, and a function that returns it for each entry name.
void addLibrary(llvm::Module &Host, llvm::ArrayRef<Spec> Operators,
                const Names &Naming, llvm::ArrayRef<std::string> Entries);

} // namespace opkiln

#endif // OPKILN_COMPILER_EMIT_DESCRIPTOR_H
