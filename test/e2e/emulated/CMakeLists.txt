# The operators of SPECS for another processor, behind harness/emulator.py.
cmake_minimum_required(VERSION 3.20)
project(emulated LANGUAGES C)

find_package(opkiln REQUIRED)
file(GLOB specs ${SPECS})
list(FILTER specs EXCLUDE REGEX "/schema\\.json$")
opkiln_add_library(emulated_ops SHARED SPECS ${specs} TARGETS aarch64)

add_executable(serve_calls serve_calls.c)
target_link_libraries(serve_calls PRIVATE emulated_ops)
