opkiln_component(OpkilnTarget SOURCES Target.cpp LINKS OpkilnIR)
