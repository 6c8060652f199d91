#ifndef OPKILN_EMIT_PASSES_TD
#define OPKILN_EMIT_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerInference : Pass<"lower-inference", "::mlir::ModuleOp"> {
  let summary = "Turn shape and type rules into calls to the runtime";
  let description = [{
    Replaces each `opkiln.inference` by an `llvm.func` of the same name, which
    takes an `opkiln_unifier *` and calls one primitive of unify.h for each
    rule, in order. Lists become private constants.
    ```mlir
    opkiln.inference @rules { opkiln.unify_dtype tensor 1 = variable 0 }
    ```
    becomes
    ```mlir
    llvm.func @rules(%unifier: !llvm.ptr) {
      llvm.call @opkiln_unify_dtype(%unifier, %c1, %c0)
      llvm.return
    }
    ```
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // OPKILN_EMIT_PASSES_TD
