opkiln_component(OpkilnTarget
  SOURCES Codegen.cpp Compile.cpp Pipelines.cpp Target.cpp
  LINKS OpkilnCPU OpkilnGPU)
