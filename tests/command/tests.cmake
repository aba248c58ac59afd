add_dependencies(unit_diagnose nvml_double)
target_link_libraries(unit_diagnose PRIVATE offhand_health)
target_compile_definitions(unit_diagnose PRIVATE COMMAND_TESTS="${CMAKE_CURRENT_LIST_DIR}")
set_property(TEST unit_diagnose APPEND PROPERTY ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/doubles/nvml)

add_test(NAME command COMMAND ${Python3_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_LIST_DIR})
set_tests_properties(command PROPERTIES ENVIRONMENT "${test_settings};OFFHAND_TEST_BUILD=${PROJECT_BINARY_DIR}")
