set(LLVM_TARGET_DEFINITIONS Passes.td)
mlir_tablegen(Passes.h.inc -gen-pass-decls -name CPU)
add_public_tablegen_target(OpkilnCPUIncGen)

opkiln_component(OpkilnCPU
  SOURCES
    CompactLanes.cpp ExpandHighProducts.cpp Fission.cpp FlattenMaps.cpp
    LowerPacks.cpp Pipeline.cpp ReturnAtTraps.cpp StageGathers.cpp
    StopFailedTiles.cpp TileCopies.cpp UnswitchLoops.cpp VectorizeCollectives.cpp
  LINKS OpkilnTransforms)
add_dependencies(OpkilnCPU OpkilnCPUIncGen)
