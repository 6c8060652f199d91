set(LLVM_TARGET_DEFINITIONS Passes.td)
mlir_tablegen(Passes.h.inc -gen-pass-decls -name Emit)
add_public_tablegen_target(OpkilnEmitIncGen)

opkiln_component(OpkilnEmit
  SOURCES
    Constants.cpp Descriptor.cpp Files.cpp Header.cpp Inference.cpp Library.cpp
    Link.cpp LowerInference.cpp Names.cpp Reference.cpp Signature.cpp
  LINKS OpkilnIR OpkilnTarget)
add_dependencies(OpkilnEmit OpkilnEmitIncGen)
