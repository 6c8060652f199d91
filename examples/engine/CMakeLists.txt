# cmake -S examples/engine -B engine-build -DCMAKE_PREFIX_PATH=WHERE/OPKILN/IS
cmake_minimum_required(VERSION 3.20)
project(opkiln_engine LANGUAGES C CXX)

set(ENGINE_SPECS choice random_normal take ../jitter.json CACHE STRING
  "The operators of the engine")
set(ENGINE_TARGETS "" CACHE STRING "Their targets; empty gives opkiln's default")

find_package(opkiln REQUIRED)
find_package(Threads REQUIRED)
opkiln_add_library(engine_ops STATIC
  SPECS ${ENGINE_SPECS} TARGETS ${ENGINE_TARGETS})

add_executable(engine
  device.cpp execute.cpp graph.cpp infer.cpp main.cpp print.cpp thread_pool.cpp)
target_compile_features(engine PRIVATE cxx_std_17)
target_link_libraries(engine PRIVATE engine_ops Threads::Threads ${CMAKE_DL_LIBS})
