add_nvcc_program(cuda_interop interop_test.cu)
target_link_libraries(cuda_interop PRIVATE GTest::gtest CUDA::cublas)
add_test(NAME cuda_interop COMMAND cuda_interop --gtest_brief=1)
set_tests_properties(cuda_interop PROPERTIES ENVIRONMENT "${test_settings}" SKIP_RETURN_CODE 77)

add_test(NAME cuda_mistakes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/expect_errors.sh ${nvcc_command})
