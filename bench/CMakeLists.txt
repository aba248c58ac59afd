# `bench_programs` builds Offhand's side and each compiled peer whose tools are installed. The programs go
# beside liboffhand.so, where run.py looks for them.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_custom_target(bench_programs)

function(add_contestant name source)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(bench_${name} PRIVATE ${ARGN})
  add_dependencies(bench_programs bench_${name})
endfunction()

add_contestant(offhand offhand.cpp offhand::offhand)
add_contestant(memory memory.cpp offhand::offhand ${CMAKE_DL_LIBS})
add_dependencies(bench_programs path_tracer)
if(TARGET python_module)
  add_dependencies(bench_programs python_module)
endif()

find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  add_contestant(openmp peers/openmp.cpp OpenMP::OpenMP_CXX)
  target_compile_options(bench_openmp PRIVATE -O3 -march=native)
endif()

if(offload_is_chosen)
  add_offloading_program(build_bench_target_loops ${PROJECT_BINARY_DIR}/bench_target_loops peers/target_loops.cpp)
  add_dependencies(bench_programs build_bench_target_loops)
endif()

find_library(OFFHAND_BENCH_OPENBLAS openblas)
find_path(OFFHAND_BENCH_CBLAS_FOLDER cblas.h PATH_SUFFIXES openblas)
if(OFFHAND_BENCH_OPENBLAS AND OFFHAND_BENCH_CBLAS_FOLDER)
  add_contestant(openblas peers/openblas.cpp ${OFFHAND_BENCH_OPENBLAS})
  target_include_directories(bench_openblas SYSTEM PRIVATE ${OFFHAND_BENCH_CBLAS_FOLDER})
endif()

# nvcc is called directly: enabling CMake's CUDA language would slow every configure for three programs.
set(OFFHAND_BENCH_CUDA_ARCH sm_90 CACHE STRING "The GPU that the CUDA peers are built for, or native")
find_package(CUDAToolkit QUIET)

function(add_cuda_contestant name)
  set(program ${PROJECT_BINARY_DIR}/bench_${name})
  add_custom_command(
    OUTPUT ${program}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O3 -arch=${OFFHAND_BENCH_CUDA_ARCH} -cudart=static
            ${CMAKE_CURRENT_SOURCE_DIR}/peers/${name}.cu -o ${program} ${ARGN}
    DEPENDS peers/${name}.cu peers/device_array.cuh harness.hpp
    VERBATIM)
  add_custom_target(build_bench_${name} DEPENDS ${program})
  add_dependencies(bench_programs build_bench_${name})
endfunction()

if(CUDAToolkit_NVCC_EXECUTABLE)
  add_cuda_contestant(by_hand)
  add_cuda_contestant(cub)
  if(TARGET CUDA::cublas)
    add_cuda_contestant(cublas -lcublas -Xlinker -rpath=${CUDAToolkit_LIBRARY_DIR}:${CUDAToolkit_BIN_DIR}/../lib64)
  endif()
endif()

add_subdirectory(interop)

if(OFFHAND_TESTS)
  find_package(Python3 REQUIRED)
  add_test(NAME bench_runner COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_runner.py)
  set_tests_properties(bench_runner PROPERTIES SKIP_REGULAR_EXPRESSION "No module named '(numpy|tabulate)'")
endif()
