# opkiln_add_tests(NAME DIRECTORY)
# See docs/cmake.md.
function(opkiln_add_tests name directory)
  set(llvm_tools /usr/lib/llvm-22/bin)
  find_program(OPKILN_LIT NAMES lit llvm-lit HINTS ${llvm_tools} NO_CMAKE_FIND_ROOT_PATH)
  find_program(OPKILN_FILECHECK FileCheck HINTS ${llvm_tools} NO_CMAKE_FIND_ROOT_PATH)
  if(NOT OPKILN_LIT OR NOT OPKILN_FILECHECK)
    message(FATAL_ERROR "opkiln_add_tests(${name}) needs lit and FileCheck. "
      "On Debian, run: apt-get install llvm-22-tools")
  endif()

  get_filename_component(directory "${directory}" ABSOLUTE)
  get_filename_component(tools "${OPKILN_FILECHECK}" DIRECTORY)
  get_target_property(configuration opkiln::opkiln OPKILN_LIT_CONFIGURATION)
  add_test(NAME ${name} COMMAND "${OPKILN_LIT}" --verbose "${configuration}"
    "--param=tests=${directory}"
    "--param=output=${CMAKE_CURRENT_BINARY_DIR}/${name}-output"
    "--param=path=$<TARGET_FILE_DIR:opkiln::opkiln>:${tools}")
endfunction()
