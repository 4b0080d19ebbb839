# Leaves an importable package in <build>/python/warpkey, and installs the native module into wheels.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)

execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET HINTS ${nanobind_hint})
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "The Python module needs nanobind: ${Python_EXECUTABLE} -m pip install nanobind")
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/warpkey)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(warpkey_python STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(warpkey_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_definitions(warpkey_python PRIVATE WARPKEY_VERSION="${PROJECT_VERSION}"
                                                  WARPKEY_HAS_CUDA=$<IF:$<BOOL:${WARPKEY_CUDA}>,true,false>)
# The public API has no copy within a device, and no wait for all of its streams.
target_include_directories(warpkey_python PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(warpkey_python PRIVATE warpkey)
# Our static CUDA runtime must not mix with the one that PyTorch or CuPy loads.
target_link_options(warpkey_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
warpkey_enable_warnings(warpkey_python)

add_custom_target(warpkey_python_files
                  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/warpkey ${package})
add_dependencies(warpkey_python warpkey_python_files)

install(TARGETS warpkey_python LIBRARY DESTINATION warpkey COMPONENT python EXCLUDE_FROM_ALL)
