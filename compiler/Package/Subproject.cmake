# What FetchContent and add_subdirectory get. The command must be built by Clang
# for the build machine, whatever the user's compiler, and so has its own build.
set(OPKILN_BUILD_DIR "${CMAKE_CURRENT_BINARY_DIR}/host" CACHE PATH
  "Where the opkiln command is built; several build trees may share it")
set(_opkiln_prefix "${OPKILN_BUILD_DIR}")

if(NOT EXISTS "${_opkiln_prefix}/build.ninja")
  set(users_settings
    CC CFLAGS CXX CXXFLAGS LDFLAGS CMAKE_BUILD_TYPE CMAKE_TOOLCHAIN_FILE)
  list(TRANSFORM users_settings PREPEND --unset=)
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -E env ${users_settings}
      "${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_SOURCE_DIR}" -B "${_opkiln_prefix}"
      -G Ninja -DOPKILN_BUILD_TESTS=OFF
    OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
endif()
add_custom_target(opkiln_command
  COMMAND "${CMAKE_COMMAND}" --build "${_opkiln_prefix}" --target opkiln
  BYPRODUCTS "${_opkiln_prefix}/bin/opkiln" "${_opkiln_prefix}/lib/libopkiln_runtime.a"
  USES_TERMINAL VERBATIM)
# Cleaning the user's project should not cost minutes, or break one beside it.
set_directory_properties(PROPERTIES CLEAN_NO_CUSTOM ON)

include("${CMAKE_CURRENT_LIST_DIR}/Import.cmake")
add_dependencies(opkiln::opkiln opkiln_command)
