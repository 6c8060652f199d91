# cmake -S examples -B example-build -DCMAKE_PREFIX_PATH=WHERE/OPKILN/IS
cmake_minimum_required(VERSION 3.20)
project(opkiln_example LANGUAGES C)

find_package(opkiln REQUIRED)
opkiln_add_library(my_ops SPECS jitter.json take)

add_executable(noisy_lookup noisy_lookup.c)
target_link_libraries(noisy_lookup PRIVATE my_ops)

enable_testing()
opkiln_add_tests(kernels tests)
