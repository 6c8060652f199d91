opkiln_component(OpkilnGPU
  SOURCES
    BlockCollectives.cpp BuildGPUModule.cpp DistributeThreads.cpp
    PassFramesByValue.cpp Pipeline.cpp SimulateGPU.cpp
  LINKS OpkilnTransforms)
opkiln_declare_passes(OpkilnGPU OpkilnGPU)
