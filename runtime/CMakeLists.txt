# Linked into every generated library, and needs libc alone. A shared library
# that holds it must be linked with `-z nodelete`: its threads never end, and a
# context keeps pointers into it after a CUDA call.
add_library(opkiln_runtime STATIC
  src/arguments.c
  src/attributes.c
  src/call.c
  src/cuda_call.c
  src/cuda_driver.c
  src/cuda_images.c
  src/cuda_state.c
  src/dispatch.c
  src/errors.c
  src/failure.c
  src/fma.c
  src/frame.c
  src/infer.c
  src/overlap.c
  src/param_text.c
  src/plain_numbers.c
  src/processor.c
  src/shape_conflicts.c
  src/sizes.c
  src/solver.c
  src/thread_pool.c
  src/tiles.c
  src/unify_broadcasts.c
  src/unify_dtypes.c
  src/unify_shapes.c
  src/unify_sums.c)
set_target_properties(opkiln_runtime PROPERTIES
  C_STANDARD 11
  C_VISIBILITY_PRESET hidden
  POSITION_INDEPENDENT_CODE ON
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_compile_definitions(opkiln_runtime PRIVATE _GNU_SOURCE)
target_compile_options(opkiln_runtime PRIVATE
  -O2 -Wall -Wextra -ffp-contract=off)
target_include_directories(opkiln_runtime PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

# With these copies, the build tree has the layout of an installed one.
foreach(header attributes.h dtypes.h opkiln.h opkiln.hpp plan.h unify.h)
  configure_file(include/opkiln/${header}
    ${PROJECT_BINARY_DIR}/include/opkiln/${header} COPYONLY)
endforeach()

install(TARGETS opkiln_runtime ARCHIVE DESTINATION lib)
install(DIRECTORY include/opkiln DESTINATION include)
