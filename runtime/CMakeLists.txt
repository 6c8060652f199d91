# Linked into every generated library, and needs libc alone. A shared library
# that holds it must be linked with `-z nodelete`: its threads never end, and a
# context keeps pointers into it after a CUDA call.
#
# This file is installed, and is also part of a user's project that cross-compiles.
enable_language(C)
add_library(opkiln_runtime STATIC
  src/arguments.c
  src/attributes.c
  src/binding.c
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
  src/packed_image.c
  src/param_text.c
  src/plain_numbers.c
  src/plan_call.c
  src/processor.c
  src/rows.c
  src/shape_conflicts.c
  src/shard.c
  src/sizes.c
  src/solver.c
  src/tensors.c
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
  INTERPROCEDURAL_OPTIMIZATION OFF
  UNITY_BUILD OFF)
target_compile_definitions(opkiln_runtime PRIVATE _GNU_SOURCE)
target_compile_options(opkiln_runtime PRIVATE
  -O2 -Wall -Wextra -Wno-error -ffp-contract=off)
target_include_directories(opkiln_runtime PUBLIC include)
add_library(opkiln::runtime ALIAS opkiln_runtime)
