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
