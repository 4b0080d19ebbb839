find_package(benchmark REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(WARPKEY_CUDA)
  file(GLOB peer_sources CONFIGURE_DEPENDS *.cu)
  list(APPEND sources ${peer_sources})
endif()
add_executable(warpkey_bench ${sources})
target_link_libraries(warpkey_bench PRIVATE warpkey::warpkey benchmark::benchmark OpenMP::OpenMP_CXX)
target_compile_definitions(warpkey_bench PRIVATE $<$<BOOL:${WARPKEY_CUDA}>:WARPKEY_WITH_CUDA>)
warpkey_enable_warnings(warpkey_bench)
warpkey_compile_quickly(warpkey_bench)

set(WARPKEY_CUCO_INCLUDE_DIR "" CACHE PATH "A folder that holds cuco/static_map.cuh, to time it as a peer")
if(WARPKEY_CUDA AND WARPKEY_CUCO_INCLUDE_DIR)
  add_library(cuco_peer OBJECT cuco/cuco_map.cu)
  # libcudf's wheel keeps the matching CCCL under rapids/. It must come before the toolkit's, so it is no system path.
  target_include_directories(cuco_peer PRIVATE ${WARPKEY_CUCO_INCLUDE_DIR} ${WARPKEY_CUCO_INCLUDE_DIR}/rapids)
  target_compile_options(cuco_peer PRIVATE --extended-lambda --expt-relaxed-constexpr)
  target_link_libraries(cuco_peer PRIVATE warpkey::warpkey)
  target_link_libraries(warpkey_bench PRIVATE cuco_peer)
  target_compile_definitions(warpkey_bench PRIVATE WARPKEY_WITH_CUCO)
endif()

# Distributions ship Google Benchmark as a shared library only. With a copy beside it, the program runs on a GPU host
# that has nothing installed.
get_target_property(library_type benchmark::benchmark TYPE)
if(library_type STREQUAL "SHARED_LIBRARY")
  set_target_properties(warpkey_bench PROPERTIES BUILD_RPATH "$ORIGIN")
  add_custom_command(TARGET warpkey_bench POST_BUILD VERBATIM
                     COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:benchmark::benchmark>
                             $<TARGET_FILE_DIR:warpkey_bench>/$<TARGET_SONAME_FILE_NAME:benchmark::benchmark>)
endif()

if(WARPKEY_TESTS)
  add_test(NAME bench_smoke COMMAND warpkey_bench --scale=0.001 --runs=1)
  # Threads that spin between loops take many times longer on a busy machine.
  set_tests_properties(bench_smoke PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
endif()
