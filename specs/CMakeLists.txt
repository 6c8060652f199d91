file(GLOB library_specs CONFIGURE_DEPENDS *.json)
list(FILTER library_specs EXCLUDE REGEX "/schema\\.json$")
opkiln_add_library(opkiln_ops SHARED SPECS ${library_specs}
  OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(PROGRAMS $<TARGET_PROPERTY:opkiln_ops,OPKILN_LIBRARY> DESTINATION lib)
install(FILES $<TARGET_PROPERTY:opkiln_ops,OPKILN_HEADER>
  $<TARGET_PROPERTY:opkiln_ops,OPKILN_HEADER>pp DESTINATION include)

file(GLOB test_specs CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/test/e2e/specs/*.json ${PROJECT_SOURCE_DIR}/examples/*.json)
opkiln_add_library(opkiln_test_ops SHARED SPECS ${library_specs} ${test_specs}
  TARGETS x86-64 x86-64-v3 x86-64-v3-wide x86-64-v4 cuda:sm_80 cuda-sim
  OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# It then finds most of its kernels in the cache.
add_dependencies(opkiln_test_ops opkiln_ops)
