set(LLVM_TARGET_DEFINITIONS Passes.td)
mlir_tablegen(Passes.h.inc -gen-pass-decls -name OpkilnGPU)
add_public_tablegen_target(OpkilnGPUIncGen)

opkiln_component(OpkilnGPU
  SOURCES
    BlockCollectives.cpp BuildGPUModule.cpp DistributeThreads.cpp
    PassFramesByValue.cpp Pipeline.cpp SimulateGPU.cpp
  LINKS OpkilnTransforms)
add_dependencies(OpkilnGPU OpkilnGPUIncGen)
