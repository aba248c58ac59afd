nanobind_add_module(with_nanobind STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS ../example/with_nanobind.cpp)
set_target_properties(with_nanobind PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python)
target_compile_options(with_nanobind PRIVATE -O0)
target_include_directories(with_nanobind PRIVATE ../include)
target_link_libraries(with_nanobind PRIVATE offhand)

function(add_python_run name files)
  list(TRANSFORM files PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  add_test(NAME python_${name} COMMAND ${Python_EXECUTABLE} -m pytest -q -rs -p no:cacheprovider ${files})
  set(settings PYTHONPATH=${PROJECT_BINARY_DIR}/python ${test_settings})
  set_tests_properties(python_${name} PROPERTIES ENVIRONMENT "${settings};${ARGN}" SKIP_RETURN_CODE 77)
endfunction()
add_python_run(cpu . OFFHAND_DEVICE=cpu)
add_python_run(cuda . OFFHAND_DEVICE=cuda)
foreach(device cpu cuda)
  add_python_run(no_library_${device} science/test_linalg.py OFFHAND_DEVICE=${device} OFFHAND_BLAS=0)
endforeach()
add_python_run(cuda_double "test_devices.py;test_memory.py;test_process.py::test_multiprocessing[fork]" ${cuda_double_settings}
               OFFHAND_TEST_SMALL=1)
foreach(example molecular_dynamics pca small_network spectral_flow wave_speed)
  add_test(NAME example_${example} COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/examples/python/${example}.py)
  set_tests_properties(example_${example} PROPERTIES ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;${test_settings}")
endforeach()
add_python_run(plain_cuda_double plain/test_random_plain.py ${cuda_double_settings})
add_python_run(loops_interpreter "loops/test_random_loops.py;plain;test_random_functions.py" OFFHAND_DEVICE=cpu
               OFFHAND_CPU_TIER=interpreter)
add_python_run(loops_cuda_double "loops/test_random_loops.py;loops/test_iteration.py" ${cuda_double_settings} CUDA_DOUBLE_LAZY=1)
file(GLOB science_programs RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS science/test_random_*.py)
add_python_run(science_cuda_double "${science_programs}" ${cuda_double_settings} CUDA_DOUBLE_LAZY=1 OFFHAND_TEST_SMALL=1)
file(GLOB gradient_programs RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS gradients/test_random_*.py)
add_python_run(gradients_cuda_double "${gradient_programs}" ${cuda_double_settings} CUDA_DOUBLE_LAZY=1 OFFHAND_TEST_SMALL=1)
# Between them, these reach each call of cuSOLVER, cuBLAS and cuFFT, and the two ways round them.
set(library_cases
    "linalg.py::test_residuals_are_lapacks_on_ill_conditioned_matrices[shape1-complex128]"
    "linalg.py::test_oblong_factors[shape0-float32]"
    "linalg.py::test_a_failure_raises_at_the_call_and_names_the_matrix[12]"
    "linalg.py::test_nan_and_infinity_behave_as_in_numpy[12]"
    "linalg.py::test_degenerate_spectra[7]"
    "linalg.py::test_lu_goes_on_past_a_pivot_of_zero[5]"
    "linalg.py::test_a_loop_orders_the_trips_to_the_host"
    "fft.py::test_views[fft]"
    "fft.py::test_views[rfft]"
    "fft.py::test_views[irfft]"
    "fft.py::test_irfft_ignores_the_imaginary_ends[8]"
    "fft.py::test_out_may_be_the_input"
    "fft.py::test_generated_kernels_whose_blocks_end_in_a_partial_warp")
list(TRANSFORM library_cases PREPEND science/test_)
add_python_run(libraries_cuda_double "${library_cases}" ${cuda_double_settings} CUDA_DOUBLE_LAZY=1 OFFHAND_TEST_SMALL=1)
add_python_run(float64_audit "gradients/test_float64_audit.py;numpy_names/test_numpy_float64_audit.py"
               OFFHAND_DEVICE=cpu OFFHAND_CPU_TIER=interpreter OFFHAND_BLAS=0 OFFHAND_LOG=ir)
if(OFFHAND_LAVAPIPE_TESTS)
  add_python_run(iris_xe "test_manual.py::test_the_code_about_functions[README.md];test_devices.py::test_each_type_works_as_the_device_says"
                 ${iris_xe_settings})
  add_python_run(science_lavapipe "${science_programs}" ${lavapipe_settings} OFFHAND_TEST_SMALL=1)
  add_python_run(gradients_lavapipe "${gradient_programs}" ${lavapipe_settings} OFFHAND_TEST_SMALL=1)
  add_python_run(plain_lavapipe plain ${lavapipe_settings})
  add_python_run(loops_lavapipe "loops/test_random_loops.py;loops/test_iteration.py" ${lavapipe_settings})
endif()
if(offload_compiler)
  add_python_run(loops_openmp "loops/test_random_loops.py;plain/test_random_plain.py" ${offload_settings} OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive)
  add_python_run(gradients_openmp "${gradient_programs}" ${offload_settings} OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive
                 OFFHAND_TEST_SMALL=1 OFFHAND_TEST_PROGRAMS=1)
  add_python_run(science_openmp "${science_programs}" ${offload_settings} OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive
                 OFFHAND_TEST_SMALL=1 OFFHAND_TEST_PROGRAMS=1)
endif()
