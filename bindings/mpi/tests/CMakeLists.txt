find_package(GTest REQUIRED)
file(GLOB mpi_tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(mpi_suite main.cpp ${mpi_tests})
target_compile_options(mpi_suite PRIVATE -O0)
set_target_properties(mpi_suite PROPERTIES UNITY_BUILD ON)
target_include_directories(mpi_suite PRIVATE ${PROJECT_SOURCE_DIR}/tests/suite)
target_link_libraries(mpi_suite PRIVATE offhand::mpi GTest::gtest)
add_dependencies(mpi_suite cuda_double)

# Open MPI is told to allow root and more ranks than cores, and to keep to shared memory and loopback.
set(settings OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
    OMPI_MCA_btl_vader_single_copy_mechanism=none OFFHAND_THREADS=1 ${test_settings})

function(add_mpi_test name ranks program)
  cmake_parse_arguments(PARSE_ARGV 3 test "" "FILTER" "WITH")
  add_test(NAME mpi_${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${program}>)
  if(test_FILTER)
    list(APPEND test_WITH GTEST_FILTER=${test_FILTER})
  endif()
  # A deadlock is a failure.
  set_tests_properties(mpi_${name} PROPERTIES ENVIRONMENT "${settings};${test_WITH}" TIMEOUT 600 RESOURCE_LOCK mpi
                       SKIP_RETURN_CODE 77)
endfunction()

foreach(ranks 1 2 3 4)
  add_mpi_test(heat_${ranks} ${ranks} mpi_heat WITH OFFHAND_DEVICE=cpu)
  add_mpi_test(suite_${ranks} ${ranks} mpi_suite FILTER -Large.* WITH OFFHAND_DEVICE=cpu)
endforeach()
add_mpi_test(large 2 mpi_suite FILTER Large.* WITH OFFHAND_DEVICE=cpu)
add_mpi_test(cuda 2 mpi_suite FILTER -Large.* WITH OFFHAND_DEVICE=cuda)

set(double LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/doubles/cuda OFFHAND_DEVICE=cuda CUDA_DOUBLE_LAZY=1)
# Its 200 steps must make do with the memory that the first ones pin.
add_mpi_test(heat_sharing_a_double 2 mpi_heat WITH ${double} "CUDA_DOUBLE_FAIL=cuMemHostAlloc 2 20")
add_mpi_test(heat_on_aware_doubles 2 mpi_heat WITH ${double} CUDA_DOUBLE_DEVICES=2 OFFHAND_MPI_CUDA_AWARE=1)
# The double's device memory is the host's, so any MPI can pass for one that is CUDA-aware.
foreach(aware 0 1)
  add_mpi_test(doubles_aware_${aware} 3 mpi_suite FILTER Gpus.*
               WITH ${double} CUDA_DOUBLE_DEVICES=2 OFFHAND_MPI_CUDA_AWARE=${aware})
endforeach()
