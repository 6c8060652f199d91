# What find_package(opkiln) reads, from PREFIX/lib/cmake/opkiln.
if(NOT TARGET opkiln::opkiln)
  get_filename_component(_opkiln_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.."
    ABSOLUTE)
  add_executable(opkiln::opkiln IMPORTED)
  set_target_properties(opkiln::opkiln PROPERTIES
    IMPORTED_LOCATION "${_opkiln_prefix}/bin/opkiln")
  add_library(opkiln::runtime STATIC IMPORTED)
  set_target_properties(opkiln::runtime PROPERTIES
    IMPORTED_LOCATION "${_opkiln_prefix}/lib/libopkiln_runtime.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_opkiln_prefix}/include")
  add_library(opkiln::ops SHARED IMPORTED)
  set_target_properties(opkiln::ops PROPERTIES
    IMPORTED_LOCATION "${_opkiln_prefix}/lib/libopkiln_ops.so"
    IMPORTED_SONAME libopkiln_ops.so
    INTERFACE_INCLUDE_DIRECTORIES "${_opkiln_prefix}/include")
  unset(_opkiln_prefix)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/AddLibrary.cmake")
