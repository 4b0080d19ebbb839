find_package(OpenMP REQUIRED COMPONENTS CXX)

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp keys/*.cpp states/*.cpp cpu/*.cpp ops/*.cpp arrays/*.cpp
     tables/*.cpp joins/*.cpp arrow/*.cpp streams/*.cpp)
# These hold steps for both back ends, and are plain C++ without CUDA.
file(GLOB portable_sources CONFIGURE_DEPENDS arrays/*.cu tables/*.cu joins/*.cu ops/*.cu)
if(NOT WARPKEY_CUDA)
  set_source_files_properties(${portable_sources} PROPERTIES LANGUAGE CXX)
endif()
add_library(warpkey ${sources} ${portable_sources})
add_library(warpkey::warpkey ALIAS warpkey)
target_include_directories(warpkey PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                   PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(warpkey PUBLIC cxx_std_20)
target_link_libraries(warpkey PRIVATE OpenMP::OpenMP_CXX)
set_target_properties(warpkey PROPERTIES VERSION ${PROJECT_VERSION}
                                         SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
warpkey_enable_warnings(warpkey)
warpkey_precompile_headers(warpkey)
# Compiling eight files as one saves a third of the time.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set_target_properties(warpkey PROPERTIES UNITY_BUILD ON)
endif()
# A parent project that names no build type would otherwise get it many times slower.
target_compile_options(warpkey PRIVATE $<$<CONFIG:>:-O3>)
# Or each rounding and root would be a call.
target_compile_options(warpkey PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(warpkey PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-mpopcnt> $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-mpopcnt>)
endif()
# Reproducible results need both back ends to round at the same points.
target_compile_options(warpkey PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>
                                       "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;-Xcompiler=-ffp-contract=off>")

if(WARPKEY_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cpp cuda/*.cu)
  target_sources(warpkey PRIVATE ${cuda_sources})
  # In a unity build, the library's `min` and `max` would hide those of CUDA from the kernels.
  file(GLOB kernel_sources cuda/*.cu)
  set_source_files_properties(${kernel_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_compile_definitions(warpkey PRIVATE WARPKEY_WITH_CUDA)
  target_compile_options(warpkey PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
  target_link_libraries(warpkey PRIVATE CUDA::cudart_static)
endif()
