# Gives a user's project the targets and functions of the tree in _opkiln_prefix.
add_executable(opkiln::opkiln IMPORTED GLOBAL)
set_target_properties(opkiln::opkiln PROPERTIES
  IMPORTED_LOCATION "${_opkiln_prefix}/bin/opkiln"
  OPKILN_LIT_CONFIGURATION "${_opkiln_prefix}/share/opkiln/lit")

if(CMAKE_CROSSCOMPILING)
  add_subdirectory("${_opkiln_prefix}/share/opkiln/runtime"
    "${CMAKE_BINARY_DIR}/opkiln-runtime" EXCLUDE_FROM_ALL)
else()
  add_library(opkiln::runtime STATIC IMPORTED GLOBAL)
  set_target_properties(opkiln::runtime PROPERTIES
    IMPORTED_LOCATION "${_opkiln_prefix}/lib/libopkiln_runtime.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_opkiln_prefix}/include")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/AddLibrary.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/AddTests.cmake")
