find_package(OpenMP REQUIRED COMPONENTS CXX)

include_directories(${CMAKE_CURRENT_SOURCE_DIR})
# A parent project that names no build type would otherwise get it many times slower.
add_compile_options($<$<CONFIG:>:-O3>)
# Or each rounding and root would be a call.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-mpopcnt> $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-mpopcnt>)
endif()
# Reproducible results need both back ends to round at the same points.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>
                    "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;-Xcompiler=-ffp-contract=off>")
add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
# GCC 16 gives it wrongly for every std::generator at -O2.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-mismatched-new-delete>)

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp keys/*.cpp states/*.cpp cpu/*.cpp ops/*.cpp arrays/*.cpp
     tables/*.cpp joins/*.cpp arrow/*.cpp streams/*.cpp)
# These hold steps for both back ends, and are plain C++ without CUDA.
file(GLOB portable_sources CONFIGURE_DEPENDS arrays/*.cu tables/*.cu joins/*.cu ops/*.cu)
if(NOT WARPKEY_CUDA)
  set_source_files_properties(${portable_sources} PROPERTIES LANGUAGE CXX)
endif()
add_library(warpkey ${sources} ${portable_sources})
add_library(warpkey::warpkey ALIAS warpkey)
target_include_directories(warpkey PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(warpkey PUBLIC cxx_std_20)
target_link_libraries(warpkey PRIVATE OpenMP::OpenMP_CXX)
set_target_properties(warpkey PROPERTIES VERSION ${PROJECT_VERSION}
                                         SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
warpkey_enable_warnings(warpkey)
warpkey_compile_quickly(warpkey)

if(WARPKEY_CUDA)
  add_compile_definitions(WARPKEY_WITH_CUDA)

  # In one unity build with the rest, the library's `min` and `max` would hide those of CUDA from the kernels.
  file(GLOB kernel_sources CONFIGURE_DEPENDS cuda/*.cu)
  add_library(warpkey_kernels OBJECT ${kernel_sources})
  target_include_directories(warpkey_kernels PRIVATE ${PROJECT_SOURCE_DIR}/include)
  warpkey_enable_warnings(warpkey_kernels)
  warpkey_compile_quickly(warpkey_kernels)
  set_target_properties(warpkey_kernels PROPERTIES UNITY_BUILD_BATCH_SIZE 3)

  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cpp)
  target_sources(warpkey PRIVATE ${cuda_sources} $<TARGET_OBJECTS:warpkey_kernels>)
  target_link_libraries(warpkey PRIVATE CUDA::cudart_static)
endif()
