add_subdirectory(sim)
add_subdirectory(runtime)
add_subdirectory(Tools)
add_subdirectory(fuzz EXCLUDE_FROM_ALL)

opkiln_add_library(timed SPECS random_uniform random_normal take)
add_executable(small-calls bench/small_calls.c)
target_link_libraries(small-calls PRIVATE timed)

# Their tests compile these. The target tells clang-tidy how.
add_library(LintOnly OBJECT EXCLUDE_FROM_ALL e2e/philox_oracle.c e2e/emulated/serve_calls.c)
target_link_libraries(LintOnly PRIVATE opkiln_runtime)
if(OPKILN_CUDA_INCLUDE_DIR)
  target_sources(LintOnly PRIVATE runtime/DriverDeclarations.cpp)
  target_include_directories(LintOnly SYSTEM PRIVATE ${OPKILN_CUDA_INCLUDE_DIR})
  target_link_libraries(LintOnly PRIVATE RuntimeTestSupport)
endif()

# It needs Clang's headers, which only ./dev test installs.
add_library(opkiln_lint MODULE EXCLUDE_FROM_ALL lint/SkipSystemHeaders.cpp)
target_include_directories(opkiln_lint SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_options(opkiln_lint PRIVATE -O0)
set_target_properties(opkiln_lint PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
