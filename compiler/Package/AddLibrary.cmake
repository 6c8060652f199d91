# opkiln_add_library(NAME [STATIC|SHARED] SPECS spec... [TARGETS target...]
#                    [DTYPES dtype...] [PREFIX prefix] [IMPORT_DIRS dir...]
#                    [OUTPUT_DIRECTORY dir])
# See docs/cmake.md.

# Depfiles hold absolute paths, which Ninja needs rewritten (CMP0116).
cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

set(_opkiln_cache "${CMAKE_BINARY_DIR}/opkiln-cache")
if(NOT "$ENV{OPKILN_KERNEL_CACHE}" STREQUAL "")
  get_filename_component(_opkiln_cache "$ENV{OPKILN_KERNEL_CACHE}" ABSOLUTE)
endif()
set(OPKILN_KERNEL_CACHE "${_opkiln_cache}" CACHE PATH
  "Where compiled kernels are kept between builds")
unset(_opkiln_cache)

# The command's options for the processor, runtime and linker of the toolchain.
function(_opkiln_describe_toolchain result)
  if(CMAKE_SYSTEM_NAME STREQUAL Linux AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    set(options --platform=aarch64)
  elseif(CMAKE_SYSTEM_NAME STREQUAL Linux AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64)$")
    set(options --platform=x86-64)
  else()
    message(FATAL_ERROR "opkiln compiles for Linux on x86_64 and aarch64, but the "
      "toolchain is for '${CMAKE_SYSTEM_NAME}' on '${CMAKE_SYSTEM_PROCESSOR}'")
  endif()

  if(CMAKE_CROSSCOMPILING)
    separate_arguments(linker UNIX_COMMAND "${CMAKE_C_FLAGS} ${CMAKE_SHARED_LINKER_FLAGS}")
    list(PREPEND linker ${CMAKE_C_COMPILER})
    if(CMAKE_SYSROOT)
      list(APPEND linker "--sysroot=${CMAKE_SYSROOT}")
    endif()
    if(CMAKE_C_COMPILER_TARGET)
      list(APPEND linker "--target=${CMAKE_C_COMPILER_TARGET}")
    endif()
    list(TRANSFORM linker PREPEND --linker=)
    list(APPEND options ${linker} "--runtime=$<TARGET_FILE:opkiln::runtime>")
  endif()
  set(${result} "${options}" PARENT_SCOPE)
endfunction()

function(opkiln_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STATIC;SHARED"
    "PREFIX;OUTPUT_DIRECTORY" "SPECS;TARGETS;DTYPES;IMPORT_DIRS")
  set(caller "opkiln_add_library(${name})")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${caller}: unknown argument ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED arg_SPECS)
    message(FATAL_ERROR "${caller}: SPECS must name at least one spec")
  elseif(arg_STATIC AND arg_SHARED)
    message(FATAL_ERROR "${caller}: choose one of STATIC and SHARED")
  endif()

  if(NOT DEFINED arg_PREFIX)
    string(MAKE_C_IDENTIFIER "${name}" arg_PREFIX)
  endif()
  if(NOT DEFINED arg_OUTPUT_DIRECTORY)
    set(arg_OUTPUT_DIRECTORY .)
  endif()
  get_filename_component(directory "${arg_OUTPUT_DIRECTORY}" ABSOLUTE
    BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  file(MAKE_DIRECTORY "${directory}")
  if(arg_SHARED OR (BUILD_SHARED_LIBS AND NOT arg_STATIC))
    set(library "${directory}/lib${name}.so")
  else()
    set(library "${directory}/lib${name}.a")
  endif()
  set(header "${directory}/${name}.h")
  set(depfile "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.d")

  _opkiln_describe_toolchain(arguments)
  set(spec_files)
  foreach(spec IN LISTS arg_SPECS)
    # A bare name is an operator of the library.
    if(NOT spec MATCHES "^[A-Za-z0-9_]+$")
      get_filename_component(spec "${spec}" ABSOLUTE)
      string(REGEX REPLACE ":[A-Za-z0-9_]+$" "" file "${spec}")
      list(APPEND spec_files "${file}")
    endif()
    list(APPEND arguments "${spec}")
  endforeach()
  foreach(import_dir IN LISTS arg_IMPORT_DIRS)
    get_filename_component(import_dir "${import_dir}" ABSOLUTE)
    list(APPEND arguments -I "${import_dir}")
  endforeach()
  list(TRANSFORM arg_TARGETS PREPEND --target=)
  list(TRANSFORM arg_DTYPES PREPEND --dtypes=)

  # As a byproduct, a header that stays the same recompiles none of its users.
  add_custom_command(
    OUTPUT "${library}"
    BYPRODUCTS "${header}" "${header}pp"
    COMMAND "${CMAKE_COMMAND}" -E env "OPKILN_KERNEL_CACHE=${OPKILN_KERNEL_CACHE}"
      $<TARGET_FILE:opkiln::opkiln> compile ${arguments} ${arg_TARGETS} ${arg_DTYPES}
      "--prefix=${arg_PREFIX}" -o "${library}" --header "${header}" --depfile "${depfile}"
    DEPENDS opkiln::opkiln opkiln::runtime ${spec_files}
    DEPFILE "${depfile}"
    COMMENT "Compiling the operators of ${name}"
    VERBATIM)

  add_library(${name} INTERFACE "${library}")
  target_include_directories(${name} INTERFACE "${directory}"
    "$<TARGET_PROPERTY:opkiln::runtime,INTERFACE_INCLUDE_DIRECTORIES>")
  target_link_libraries(${name} INTERFACE "${library}")
  set_target_properties(${name} PROPERTIES
    OPKILN_LIBRARY "${library}" OPKILN_HEADER "${header}")
endfunction()

cmake_policy(POP)
