set(LLVM_TARGET_DEFINITIONS Passes.td)
mlir_tablegen(Passes.h.inc -gen-pass-decls -name OpkilnGPU)
add_public_tablegen_target(OpkilnGPUIncGen)

opkiln_component(OpkilnGPU
  SOURCES BuildGPUModule.cpp DistributeThreads.cpp PassFramesByValue.cpp
          Pipeline.cpp Ptxas.cpp
          SimulateGPU.cpp
          BlockCollectives.cpp
  LINKS OpkilnTransforms)
add_dependencies(OpkilnGPU OpkilnGPUIncGen)
