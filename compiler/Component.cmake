# What every part of the compiler is built with.
add_library(OpkilnSettings INTERFACE)
target_include_directories(OpkilnSettings INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime/include)
target_include_directories(OpkilnSettings SYSTEM INTERFACE
  ${PROJECT_BINARY_DIR} ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
# The compiler's time goes to LLVM, so more than -O1 would only slow the build.
target_compile_options(OpkilnSettings INTERFACE
  $<$<CONFIG:Release>:-O1> -Wall -Wextra -Wno-missing-field-initializers
  -ffp-contract=off -fno-exceptions "SHELL:-Xclang -fno-pch-timestamp")
target_link_options(OpkilnSettings INTERFACE -fuse-ld=lld)
target_link_libraries(OpkilnSettings INTERFACE MLIR LLVM)
set(LLVM_TABLEGEN_FLAGS -I${PROJECT_SOURCE_DIR} -I${MLIR_INCLUDE_DIRS})

file(CONFIGURE OUTPUT Precompiled.cpp CONTENT "")
add_library(OpkilnPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(OpkilnPrecompiled PRIVATE OpkilnSettings)
target_precompile_headers(OpkilnPrecompiled PRIVATE
  ${CMAKE_CURRENT_LIST_DIR}/Precompiled.h)

# opkiln_component(NAME [EXECUTABLE] SOURCES file... [LINKS library...])
function(opkiln_component name)
  cmake_parse_arguments(PARSE_ARGV 1 arg EXECUTABLE "" "SOURCES;LINKS")
  if(arg_EXECUTABLE)
    add_executable(${name} ${arg_SOURCES})
  else()
    add_library(${name} STATIC ${arg_SOURCES})
  endif()
  target_link_libraries(${name} PUBLIC OpkilnSettings ${arg_LINKS})
  target_precompile_headers(${name} REUSE_FROM OpkilnPrecompiled)
endfunction()

# Makes Passes.h.inc from the folder's Passes.td, with registerGROUPPasses.
function(opkiln_declare_passes component group)
  set(LLVM_TARGET_DEFINITIONS Passes.td)
  mlir_tablegen(Passes.h.inc -gen-pass-decls -name ${group})
  add_public_tablegen_target(${component}IncGen)
  add_dependencies(${component} ${component}IncGen)
endfunction()
