opkiln_component(OpkilnInterpreter
  SOURCES Arithmetic.cpp EmptyMaps.cpp Interpreter.cpp Memory.cpp Philox.cpp
  LINKS OpkilnIR)
