# What is installed. The build tree has the same layout, since the command, the
# tests and Subproject.cmake find their files in either.
add_executable(opkiln::opkiln ALIAS opkiln)
include(AddLibrary.cmake)

install(TARGETS opkiln DESTINATION bin)
set_target_properties(opkiln_runtime PROPERTIES
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS opkiln_runtime ARCHIVE DESTINATION lib)

file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/include/opkiln/*)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/opkiln)
foreach(header IN LISTS headers)
  configure_file(${header} ${PROJECT_BINARY_DIR}/include/opkiln COPYONLY)
endforeach()
install(FILES ${headers} DESTINATION include/opkiln)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/opkiln)
foreach(folder specs runtime compiler/Package/lit)
  cmake_path(GET folder FILENAME name)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder}
    ${PROJECT_BINARY_DIR}/share/opkiln/${name} SYMBOLIC)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder} DESTINATION share/opkiln
    REGEX "/(specs/CMakeLists\\.txt|runtime/python|\\.[^/]*)$" EXCLUDE)
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(opkilnConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES AddLibrary.cmake AddTests.cmake Import.cmake opkilnConfig.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/opkilnConfigVersion.cmake
  DESTINATION lib/cmake/opkiln)
