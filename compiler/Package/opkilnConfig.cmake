# What find_package(opkiln) reads, from PREFIX/lib/cmake/opkiln.
if(TARGET opkiln::opkiln)
  return()
endif()

get_filename_component(_opkiln_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
include("${CMAKE_CURRENT_LIST_DIR}/Import.cmake")
if(NOT CMAKE_CROSSCOMPILING)
  add_library(opkiln::ops SHARED IMPORTED GLOBAL)
  set_target_properties(opkiln::ops PROPERTIES
    IMPORTED_LOCATION "${_opkiln_prefix}/lib/libopkiln_ops.so"
    IMPORTED_SONAME libopkiln_ops.so
    INTERFACE_INCLUDE_DIRECTORIES "${_opkiln_prefix}/include")
endif()
unset(_opkiln_prefix)
