opkiln_component(opkiln-opt EXECUTABLE
  SOURCES opkiln-opt.cpp
  LINKS OpkilnEmit OpkilnTarget)
