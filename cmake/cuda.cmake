# The CUDA plug-in. It links the static runtime, so it loads on a machine with no driver or toolkit.

if(OVERTONE_TESTS)
  add_executable(engine_timing EXCLUDE_FROM_ALL benchmarks/engine_timing.cpp)
  target_link_libraries(engine_timing PRIVATE overtone overtone_settings)
endif()

# The runtime cannot start in the address space that the sanitizers leave.
if(NOT OVERTONE_CUDA OR OVERTONE_SANITIZE)
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
endif()
if(NOT CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED ENV{CUDAHOSTCXX})
  set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
endif()

# Enabling a language that does not work is fatal, so nvcc is first tried on its own.
if(OVERTONE_CUDA STREQUAL AUTO)
  find_program(OVERTONE_NVCC NAMES ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc)
  if(NOT OVERTONE_NVCC)
    message(STATUS "No CUDA plug-in: nvcc was not found")
    return()
  endif()
  set(host $ENV{CUDAHOSTCXX} ${CMAKE_CUDA_HOST_COMPILER})
  list(GET host 0 host)
  file(WRITE ${PROJECT_BINARY_DIR}/cuda_probe.cu
       "#include <algorithm>\n#include <span>\n__global__ void probe() {}\nint main() {}\n")
  execute_process(
    COMMAND ${OVERTONE_NVCC} -ccbin ${host} -std=c++20 -arch=sm_90 cuda_probe.cu -o cuda_probe
    WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
    RESULT_VARIABLE failed OUTPUT_VARIABLE complaint ERROR_VARIABLE complaint)
  if(failed)
    message(STATUS "No CUDA plug-in: nvcc cannot build C++20 with ${host}\n${complaint}")
    return()
  endif()
  if(NOT CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_COMPILER ${OVERTONE_NVCC})
  endif()
endif()
enable_language(CUDA)
# CMake before 3.25.2 does not know nvcc's flag for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)

file(GLOB cuda_sources CONFIGURE_DEPENDS src/backend/cuda/*.cpp src/backend/cuda/*.cu)
add_library(overtone_cuda MODULE ${cuda_sources})
target_link_libraries(overtone_cuda PRIVATE overtone overtone_settings ${CMAKE_DL_LIBS})
if(OVERTONE_WERROR)
  target_compile_options(overtone_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
endif()
target_include_directories(overtone_cuda SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
# Other libraries in the process have CUDA runtimes of their own, which must not meet ours.
target_link_options(overtone_cuda PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(overtone_cuda PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Static
                      CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
