opkiln_component(OpkilnTarget
  SOURCES Codegen.cpp Compile.cpp Explain.cpp Pipelines.cpp Target.cpp
  LINKS OpkilnCPU OpkilnGPU)
