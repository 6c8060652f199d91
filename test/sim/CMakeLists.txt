# Runs cuda-sim kernels. A process gets it in place of the real driver through
# LD_LIBRARY_PATH, or by loading it before the first CUDA call.
add_library(opkiln_cuda_sim SHARED
  Blocks.cpp Contexts.cpp Fiber.cpp Graphs.cpp Memory.cpp Modules.cpp
  Streams.cpp)
set_target_properties(opkiln_cuda_sim PROPERTIES
  OUTPUT_NAME cuda
  SOVERSION 1
  CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/cuda-sim)
target_compile_options(opkiln_cuda_sim PRIVATE
  -O2 -Wall -Wextra -Wno-missing-field-initializers)
target_include_directories(opkiln_cuda_sim PRIVATE
  ${PROJECT_SOURCE_DIR}/runtime/include)
