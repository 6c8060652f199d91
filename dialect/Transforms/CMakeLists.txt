set(LLVM_TARGET_DEFINITIONS Passes.td)
mlir_tablegen(Passes.h.inc -gen-pass-decls -name Shared)
add_public_tablegen_target(OpkilnTransformsIncGen)

opkiln_component(OpkilnTransforms
  SOURCES
    Dividers.cpp DrawElements.cpp Emitter.cpp ExpandDraws.cpp ExpandPhilox.cpp
    FuseMaps.cpp GatherLoop.cpp GuardEmptyMaps.cpp HoistUniform.cpp LaneAccesses.cpp
    LegalizeArithmetic.cpp LowerAccesses.cpp LowerChecks.cpp OutlineKernels.cpp
    PeelFirstTrips.cpp PlanWorkspace.cpp PrefetchRows.cpp SoftFloat.cpp
    SplitDenseLoops.cpp StageRows.cpp TileMaps.cpp Uniformity.cpp Vectorize.cpp
    MergeKernels.cpp SharedFunctions.cpp View.cpp
    SpecializeKernels.cpp
  LINKS OpkilnIR)
add_dependencies(OpkilnTransforms OpkilnTransformsIncGen)
