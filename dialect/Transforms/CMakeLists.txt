opkiln_component(OpkilnTransforms
  SOURCES
    Dividers.cpp DrawElements.cpp Emitter.cpp ExpandDraws.cpp ExpandPhilox.cpp
    FuseMaps.cpp GatherLoop.cpp GuardEmptyMaps.cpp HoistUniform.cpp LaneAccesses.cpp
    LegalizeArithmetic.cpp LowerAccesses.cpp LowerChecks.cpp OutlineKernels.cpp
    PeelFirstTrips.cpp PlanWorkspace.cpp PrefetchRows.cpp SoftFloat.cpp
    SplitDenseLoops.cpp StageRows.cpp TileMaps.cpp Uniformity.cpp Vectorize.cpp
    MergeKernels.cpp RowCopy.cpp SharedFunctions.cpp View.cpp
    SpecializeKernels.cpp
  LINKS OpkilnIR)
opkiln_declare_passes(OpkilnTransforms Shared)
