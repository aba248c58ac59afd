# OpenMP target. A kernel takes Clang a third of a second, so `make test` runs a part of the suite.
string(JOIN ":" openmp_subset
       Atomics.* DeviceViews.* Paged.EachSide* Paged.PartsOf* Streaming.AFault*
       Exit.* Fork.AGpu* Threads.AFault* HostViews.NothingMoves* UserFunctions.*
       Faults.TheError* Faults.AtomicsLocals* Faults.AnArrayWritten* Print.FollowsBranches*
       Fusion.CostlyWork* RealArithmeticRules.AProduct* RealArithmeticRules.BitsDoNot* Stencils.EveryPoint*
       Reductions.NoElement* Reductions.OverViews Reductions.KeptAxes* Scans.ReadViews* Scans.FuseWith*
       Sort.TakesRowsOfAnyLength Matmul.CrossesTheEdges* Indexing.AScatterReads* Indexing.BincountNever*)
set(quiet_threads OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive)

function(add_subset_run name)
  add_test(NAME suite_${name} COMMAND suite --gtest_brief=1 --gtest_filter=${openmp_subset})
  set_tests_properties(suite_${name} PROPERTIES ENVIRONMENT
                       "${test_settings};${quiet_threads};OFFHAND_TEST_SMALL=1;${ARGN}")
endfunction()

if(offload_compiler)
  add_subset_run(openmp ${offload_settings})
  set(on_openmp ${CMAKE_COMMAND} -E env ${test_settings} ${offload_settings})
  if(NOT offload_is_chosen)
    list(APPEND on_openmp ${quiet_threads} OFFHAND_TEST_SMALL=1)
  endif()
  add_custom_target(test_openmp
                    COMMAND ${on_openmp} $<TARGET_FILE:suite> --gtest_brief=1
                    COMMAND ${on_openmp} ${CMAKE_CTEST_COMMAND} --output-on-failure --tests-regex ^example_
                    WORKING_DIRECTORY ${PROJECT_BINARY_DIR} USES_TERMINAL VERBATIM)
endif()

if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
  add_subset_run(openmp_gcc_double OFFHAND_DEVICE=openmp OFFHAND_OPENMP_CC=${CMAKE_C_COMPILER}
                 "OFFHAND_OPENMP_FLAGS=-foffload=disable -include one_device.h"
                 C_INCLUDE_PATH=${CMAKE_CURRENT_SOURCE_DIR}/doubles/openmp)
endif()

if(CLANG_OMPTARGET)
  add_dependencies(unit_openmp cuda_double)
  set(other_devices ${cuda_double_settings})
  if(OFFHAND_LAVAPIPE_TESTS)
    set(other_devices LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/doubles/cuda:${PROJECT_BINARY_DIR}
                      VK_ICD_FILENAMES=${LAVAPIPE})
    target_compile_definitions(unit_openmp PRIVATE HAS_LAVAPIPE)
  endif()
  set_property(TEST unit_openmp APPEND PROPERTY ENVIRONMENT ${other_devices} ${quiet_threads} OFFHAND_DEVICE=openmp
               OFFHAND_OPENMP_CC=${CLANG} OFFHAND_OPENMP_FLAGS=${host_offload_flag})
endif()
