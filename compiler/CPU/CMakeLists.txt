set(LLVM_TARGET_DEFINITIONS Passes.td)
mlir_tablegen(Passes.h.inc -gen-pass-decls -name CPU)
add_public_tablegen_target(OpkilnCPUIncGen)

opkiln_component(OpkilnCPU
  SOURCES CompactLanes.cpp Fission.cpp LowerPacks.cpp Pipeline.cpp
    StageGathers.cpp VectorizeCollectives.cpp
    ReturnAtTraps.cpp StopFailedTiles.cpp
    FlattenMaps.cpp TileCopies.cpp
  LINKS OpkilnTransforms)
add_dependencies(OpkilnCPU OpkilnCPUIncGen)
