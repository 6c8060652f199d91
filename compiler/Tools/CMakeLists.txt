opkiln_component(opkiln-opt EXECUTABLE
  SOURCES opkiln-opt.cpp
  LINKS OpkilnEmit OpkilnTarget)
opkiln_component(opkiln EXECUTABLE
  SOURCES
    Arguments.cpp Backend.cpp BenchCommand.cpp CallOptions.cpp CaseGenerator.cpp
    Comparison.cpp CompileCommand.cpp DeviceMemory.cpp HostTensor.cpp
    GradientCheck.cpp LibraryFiles.cpp
    InferCommand.cpp Input.cpp Installation.cpp Invocation.cpp ListCommand.cpp
    Literal.cpp Npy.cpp opkiln.cpp Params.cpp RunCommand.cpp ShowCommand.cpp
    TestCommand.cpp TypeText.cpp Variants.cpp
  LINKS OpkilnEmit OpkilnInterpreter OpkilnSpec opkiln_runtime)
set_source_files_properties(opkiln.cpp PROPERTIES
  COMPILE_DEFINITIONS OPKILN_VERSION="${PROJECT_VERSION}")
set_target_properties(opkiln PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
