opkiln_component(OpkilnCPU
  SOURCES
    CompactLanes.cpp ExpandHighProducts.cpp Fission.cpp FlattenMaps.cpp
    InterleaveChains.cpp LocalizeTables.cpp LowerPacks.cpp PermuteLookUps.cpp
    Pipeline.cpp ReturnAtTraps.cpp StageGathers.cpp StopFailedTiles.cpp
    TileCopies.cpp TileGathers.cpp UnswitchLoops.cpp VectorizeCollectives.cpp
  LINKS OpkilnTransforms)
opkiln_declare_passes(OpkilnCPU CPU)
