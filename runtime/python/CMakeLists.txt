find_package(Python 3.11 COMPONENTS Interpreter Development.Module NumPy)
opkiln_require(Python_FOUND "Python 3.11 with its headers, and NumPy" python3-dev)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind REQUIRED CONFIG)

# build/python holds the package as a wheel does, so it can go on PYTHONPATH.
set(package ${PROJECT_BINARY_DIR}/python/opkiln)
file(MAKE_DIRECTORY ${package})
file(GLOB python_files CONFIGURE_DEPENDS opkiln/*.py opkiln/*.pyi opkiln/*.typed)
foreach(path IN LISTS python_files ITEMS ${CMAKE_CURRENT_SOURCE_DIR}/opkiln/torch
    ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib ${PROJECT_BINARY_DIR}/share)
  cmake_path(GET path FILENAME name)
  file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
endforeach()

nanobind_add_module(opkiln_binding NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN opkiln
  binding/Arrays.cpp
  binding/Call.cpp
  binding/Descriptors.cpp
  binding/Executor.cpp
  binding/Infer.cpp
  binding/Kind.cpp
  binding/LastInference.cpp
  binding/Memory.cpp
  binding/Module.cpp
  binding/NumPy.cpp
  binding/Operator.cpp
  binding/Params.cpp
  binding/Support.cpp
  binding/Tensor.cpp
  binding/Torch.cpp
  binding/TorchKernel.cpp
  binding/TorchLaunch.cpp)
set_target_properties(opkiln_binding PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_definitions(opkiln_binding PRIVATE
  OPKILN_VERSION="${PROJECT_VERSION}")
target_compile_options(opkiln_binding PRIVATE
  -O2 -flto=thin -Wall -Wextra -Wno-missing-field-initializers)
# Each call uses a few of its smallest functions, which LTO then inlines.
target_compile_options(nanobind-static PRIVATE -O2 -flto=thin)
target_precompile_headers(opkiln_binding PRIVATE
  <algorithm> <nanobind/nanobind.h> <span> <string> <vector>)
target_include_directories(opkiln_binding PRIVATE ../src)
target_link_libraries(opkiln_binding PRIVATE opkiln_runtime Python::NumPy)
# Loading the system's libstdc++ first would break later imports of packages
# that bring a newer one, so the binding has a copy that nobody else sees.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit__core; local: *; };")
target_link_options(opkiln_binding PRIVATE
  -flto=thin -fuse-ld=lld -static-libstdc++ -static-libgcc LINKER:--gc-sections
  LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)

add_custom_command(OUTPUT ${package}/ops.pyi
  COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py
    ${package}
  DEPENDS write_stubs.py opkiln_binding ${python_files} opkiln_ops
    ${PROJECT_BINARY_DIR}/lib/libopkiln_ops.so
  VERBATIM)
add_custom_target(opkiln_python ALL DEPENDS ${package}/ops.pyi)

# In a wheel, the package's folder is the install prefix.
if(SKBUILD)
  install(TARGETS opkiln_binding DESTINATION .)
  install(FILES ${python_files} ${package}/ops.pyi DESTINATION .)
  install(DIRECTORY opkiln/torch DESTINATION . PATTERN __pycache__ EXCLUDE)
endif()
