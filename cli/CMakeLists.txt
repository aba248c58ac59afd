file(GLOB log_sources CONFIGURE_DEPENDS ../src/diagnose/logs/*.cpp)
add_library(offhand_logs STATIC ${log_sources})
target_link_libraries(offhand_logs PUBLIC offhand_core)
# They pass over every byte of a log.
target_compile_options(offhand_logs PRIVATE $<$<CONFIG:Release>:-O3>)
compile_by_folder(offhand_logs)

file(GLOB_RECURSE health_sources CONFIGURE_DEPENDS ../src/health/*.cpp)
add_library(offhand_health STATIC ${health_sources})
target_link_libraries(offhand_health PUBLIC offhand_logs util)
# The health checks only wait for devices.
target_compile_options(offhand_health PRIVATE -O0)
set_source_files_properties(../src/health/loads.cpp PROPERTIES COMPILE_OPTIONS -O1)
compile_by_folder(offhand_health)

file(GLOB cli_sources CONFIGURE_DEPENDS *.cpp)
add_executable(offhand_cli ${cli_sources})
# It looks inside the back ends, which the shared library hides.
target_link_libraries(offhand_cli PRIVATE offhand_health CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(offhand_cli PRIVATE OFFHAND_VERSION="${PROJECT_VERSION}")
# Nothing here is hot, and the two header libraries take long to optimise.
target_compile_options(offhand_cli PRIVATE -O0)
compile_by_folder(offhand_cli)

# The run path finds what is kept beside the shared library, such as the GLSL compiler.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR}
           OUTPUT_VARIABLE libdir_from_bindir)
set_target_properties(offhand_cli PROPERTIES OUTPUT_NAME offhand BUILD_RPATH $ORIGIN
                                             INSTALL_RPATH $ORIGIN/${libdir_from_bindir})
install(TARGETS offhand_cli)

# A copy, because Ninja would take an output called `offhand` for the library's target of that name.
add_custom_command(TARGET offhand_cli POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:offhand_cli> ${PROJECT_BINARY_DIR})
