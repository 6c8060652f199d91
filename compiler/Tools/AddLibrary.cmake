# opkiln_add_library(NAME [STATIC|SHARED] SPECS spec... [TARGETS target...]
#                    [PREFIX prefix] [IMPORT_DIRS dir...] [OUTPUT_DIRECTORY dir])
# See docs/cmake.md.

# Depfiles hold absolute paths, which Ninja needs rewritten (CMP0116).
cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

set(OPKILN_KERNEL_CACHE "${CMAKE_BINARY_DIR}/opkiln-cache" CACHE PATH
  "Where compiled kernels are kept between builds")

function(opkiln_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STATIC;SHARED"
    "PREFIX;OUTPUT_DIRECTORY" "SPECS;TARGETS;IMPORT_DIRS")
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

  set(arguments)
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
  foreach(target IN LISTS arg_TARGETS)
    list(APPEND arguments --target "${target}")
  endforeach()
  foreach(import_dir IN LISTS arg_IMPORT_DIRS)
    get_filename_component(import_dir "${import_dir}" ABSOLUTE)
    list(APPEND arguments -I "${import_dir}")
  endforeach()

  add_custom_command(
    OUTPUT "${library}" "${header}" "${header}pp"
    COMMAND "${CMAKE_COMMAND}" -E env "OPKILN_KERNEL_CACHE=${OPKILN_KERNEL_CACHE}"
      $<TARGET_FILE:opkiln::opkiln> compile ${arguments} --prefix "${arg_PREFIX}"
      -o "${library}" --header "${header}" --depfile "${depfile}"
    DEPENDS opkiln::opkiln opkiln::runtime ${spec_files}
    DEPFILE "${depfile}"
    COMMENT "Compiling the operators of ${name}"
    VERBATIM)

  add_library(${name} INTERFACE "${library}" "${header}")
  target_include_directories(${name} INTERFACE "${directory}"
    "$<TARGET_PROPERTY:opkiln::runtime,INTERFACE_INCLUDE_DIRECTORIES>")
  target_link_libraries(${name} INTERFACE "${library}")
  set_target_properties(${name} PROPERTIES
    OPKILN_LIBRARY "${library}" OPKILN_HEADER "${header}")
endfunction()

cmake_policy(POP)
