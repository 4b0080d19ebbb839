find_package(GTest REQUIRED)

set(WARPKEY_TEST_FILES "*" CACHE STRING "A pattern for the names of the C++ test files to build")
file(GLOB sources CONFIGURE_DEPENDS ${WARPKEY_TEST_FILES}.cpp support/*.cpp)
if(NOT WARPKEY_CUDA)
  list(FILTER sources EXCLUDE REGEX "(stream|graph)_test.cpp$")
  # These also test CPU threads, which need no nvcc.
  set(portable_sources hash_ref_test.cu hash_custom_test.cu)
  set_source_files_properties(${portable_sources} PROPERTIES LANGUAGE CXX)
  list(APPEND sources ${portable_sources})
endif()

add_executable(warpkey_tests ${sources})
target_link_libraries(warpkey_tests PRIVATE warpkey::warpkey GTest::gtest_main)
if(WARPKEY_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS *.cu)
  target_sources(warpkey_tests PRIVATE ${cuda_sources})
  target_compile_options(warpkey_tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
  target_link_libraries(warpkey_tests PRIVATE CUDA::cudart_static)
endif()
# Higher levels cost more in compile time than they save in run time.
target_compile_options(warpkey_tests PRIVATE $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<CONFIG:Debug>>>:-O1>)
warpkey_enable_warnings(warpkey_tests)
warpkey_compile_quickly(warpkey_tests gtest/gtest.h)

# One process for all cases, since each new one would spend a second starting CUDA.
add_test(NAME warpkey_tests COMMAND warpkey_tests --gtest_brief=1)
