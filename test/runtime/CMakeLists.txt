find_package(GTest REQUIRED)

add_library(RuntimeTestSupport OBJECT Operator.cpp Operators.cpp)
target_link_libraries(RuntimeTestSupport PUBLIC opkiln_runtime GTest::gtest_main)
target_include_directories(RuntimeTestSupport PUBLIC
  ${PROJECT_SOURCE_DIR}/runtime/src)
target_compile_options(RuntimeTestSupport PUBLIC
  -O0 -Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare)

add_executable(runtime-tests
  ArgumentsTest.cpp AttributesTest.cpp BindingTest.cpp DispatchTest.cpp FmaTest.cpp
  FrameTest.cpp InferenceTest.cpp MessagesTest.cpp OverlapTest.cpp ThreadsTest.cpp
  WorkspaceTest.cpp)
target_link_libraries(runtime-tests PRIVATE RuntimeTestSupport)
add_test(NAME runtime COMMAND runtime-tests)

# Apart, since a process cannot both have a driver and lack one.
add_executable(runtime-cuda-tests LauncherTest.cpp StandInDriverTest.cpp)
target_link_libraries(runtime-cuda-tests PRIVATE
  RuntimeTestSupport opkiln_cuda_sim)
add_test(NAME runtime-cuda COMMAND runtime-cuda-tests)
set_tests_properties(runtime-cuda PROPERTIES
  ENVIRONMENT LD_LIBRARY_PATH=$<TARGET_FILE_DIR:opkiln_cuda_sim>)

# The runtime again, and kernels that ThreadSanitizer can see into.
get_target_property(runtime_sources opkiln_runtime SOURCES)
list(TRANSFORM runtime_sources PREPEND ${PROJECT_SOURCE_DIR}/runtime/)
add_executable(runtime-race-tests
  Operator.cpp Operators.cpp ${runtime_sources})
set_target_properties(runtime-race-tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_library(RaceTest OBJECT RaceTest.cpp)
target_compile_definitions(RaceTest PUBLIC _GNU_SOURCE)
target_include_directories(RaceTest PUBLIC ${PROJECT_SOURCE_DIR}/runtime/include)
target_compile_options(RaceTest PUBLIC -O0 -fsanitize=thread)
target_link_options(RaceTest PUBLIC -fsanitize=thread)
target_link_libraries(runtime-race-tests PRIVATE RaceTest GTest::gtest_main)
add_dependencies(runtime-race-tests opkiln_cuda_sim)
add_test(NAME runtime-races COMMAND runtime-race-tests)
set_tests_properties(runtime-races PROPERTIES
  ENVIRONMENT LD_LIBRARY_PATH=$<TARGET_FILE_DIR:opkiln_cuda_sim>)

add_test(NAME runtime-symbols COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-symbols.sh
  ${CMAKE_C_COMPILER} $<TARGET_FILE:opkiln_runtime>)

find_path(OPKILN_CUDA_INCLUDE_DIR cuda.h PATHS /usr/local/cuda/include)
add_test(NAME runtime-driver-declarations COMMAND ${CMAKE_CXX_COMPILER}
  -std=c++20 -fsyntax-only -isystem ${OPKILN_CUDA_INCLUDE_DIR}
  -I${PROJECT_SOURCE_DIR}/runtime/include -I${PROJECT_SOURCE_DIR}/runtime/src
  ${CMAKE_CURRENT_SOURCE_DIR}/DriverDeclarations.cpp)
if(NOT OPKILN_CUDA_INCLUDE_DIR)
  set_tests_properties(runtime-driver-declarations PROPERTIES DISABLED ON)
endif()
