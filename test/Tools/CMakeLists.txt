# find-package.test builds the example as a user does. It is also built here, so that
# clang-tidy has its command and its header.
set(examples ${PROJECT_SOURCE_DIR}/examples)
opkiln_add_library(my_ops SPECS ${examples}/jitter.json take TARGETS x86-64)
add_library(ExampleProgram OBJECT ${examples}/noisy_lookup.c)
target_link_libraries(ExampleProgram PRIVATE my_ops)

# Likewise for engine.test.
opkiln_add_library(engine_ops SPECS ${examples}/jitter.json TARGETS x86-64)
file(GLOB engine_sources ${examples}/engine/*.cpp)
add_library(ExampleEngine OBJECT EXCLUDE_FROM_ALL ${engine_sources})
target_link_libraries(ExampleEngine PRIVATE engine_ops)
