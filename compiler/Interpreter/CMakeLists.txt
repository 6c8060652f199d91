opkiln_component(OpkilnInterpreter
  SOURCES Arithmetic.cpp Interpreter.cpp Memory.cpp Philox.cpp
  LINKS OpkilnIR)
