opkiln_component(OpkilnInterpreter
  SOURCES Arithmetic.cpp Collectives.cpp Interpreter.cpp Memory.cpp Philox.cpp
  LINKS OpkilnIR)
