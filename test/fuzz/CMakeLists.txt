# These are slow to build, so only ./dev asks for them. The sources
# named here are compiled again with sanitizers, and the libraries give the rest.
add_library(FuzzSettings INTERFACE)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr)
target_compile_options(FuzzSettings INTERFACE ${sanitizers} -fno-sanitize-recover=all)
target_link_options(FuzzSettings INTERFACE ${sanitizers})
target_link_libraries(FuzzSettings INTERFACE OpkilnSpec OpkilnEmit)

function(add_sanitized name folder)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/compiler/${folder}/)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PUBLIC FuzzSettings)
  # One unit reads MLIR's headers once. clang-tidy has the originals.
  set_target_properties(${name} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
endfunction()

add_sanitized(SanitizedNpy Tools HostTensor.cpp Npy.cpp)
add_sanitized(SanitizedParsers Spec
  Diagnostics.cpp Dimensions.cpp Forms.cpp Gradients.cpp Json.cpp JsonReader.cpp Lexer.cpp
  Literal.cpp Modules.cpp Params.cpp Parser.cpp Roles.cpp SampleForm.cpp Signature.cpp
  StatementParser.cpp)
add_sanitized(SanitizedBuilder Spec
  Accesses.cpp Arithmetic.cpp Bounds.cpp Branches.cpp Builtins.cpp CallArguments.cpp Calls.cpp
  Checks.cpp Collectives.cpp Conversions.cpp CopyBody.cpp Coverage.cpp Draws.cpp Expressions.cpp
  HostControl.cpp Kernels.cpp Loops.cpp Maps.cpp MatchShapes.cpp Message.cpp Operator.cpp
  OperatorCall.cpp Sharing.cpp Statements.cpp Streams.cpp Updates.cpp)
# Its time goes to MLIR, so optimising it would only slow the build.
add_library(Unoptimized INTERFACE)
target_compile_options(Unoptimized INTERFACE -O0)
target_link_libraries(SanitizedBuilder PRIVATE OpkilnSettings Unoptimized)

opkiln_component(FuzzSource SOURCES FuzzSource.cpp WordMutator.cpp)
target_compile_definitions(FuzzSource PRIVATE OPKILN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
opkiln_component(FuzzNpy SOURCES FuzzNpy.cpp)

function(add_fuzzer name entry)
  add_executable(${name} $<TARGET_OBJECTS:${entry}>)
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

add_fuzzer(fuzz-npy FuzzNpy SanitizedNpy)
add_fuzzer(fuzz-parsers FuzzSource SanitizedParsers)
# It also sees into the code that checks bodies, and is slow to build.
add_fuzzer(fuzz-front-end FuzzSource SanitizedParsers SanitizedBuilder)
