# Enables CUDA for the GPUs that are present. A build on a machine without one must run on any.
set(WARPKEY_ARCHITECTURES_WITHOUT_GPU "80-real;90" CACHE STRING "CUDA architectures where no GPU is present")
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE capabilities RESULT_VARIABLE failed ERROR_QUIET)
  string(REPLACE "." "" capabilities "${capabilities}")
  string(REGEX MATCHALL "[0-9]+" capabilities "${capabilities}")
  list(FILTER capabilities EXCLUDE REGEX "^[0-7].$")
  list(REMOVE_DUPLICATES capabilities)
  list(TRANSFORM capabilities APPEND "-real")
  if(failed OR NOT capabilities)
    set(capabilities ${WARPKEY_ARCHITECTURES_WITHOUT_GPU})
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${capabilities}" CACHE STRING "CUDA architectures")
endif()

enable_language(CUDA)
find_package(CUDAToolkit 13 REQUIRED)
# The C++ compiler links. The folders of nvcc's host compiler would put that one's older runtime first.
set(CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES ${CMAKE_CUDA_HOST_IMPLICIT_LINK_DIRECTORIES})

# The newest that CUDA 13.0 has. It also binds the headers that .cu files include, and so all public ones.
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
