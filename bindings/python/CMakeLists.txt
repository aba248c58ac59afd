# The package is assembled in ${PROJECT_BINARY_DIR}/python, laid out as in the wheel.
find_package(Python 3.10 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind 3 CONFIG QUIET)
endif()
add_feature_info(python nanobind_FOUND "needs Python's headers and nanobind (tests/requirements.txt)")
if(NOT nanobind_FOUND)
  if(SKBUILD)
    message(FATAL_ERROR "The Python package needs Python's headers (python3-dev) and nanobind")
  endif()
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/offhand)
file(GLOB module_sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(python_module STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN offhand ${module_sources})
set_target_properties(python_module PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
                                               INSTALL_RPATH $ORIGIN/lib)
get_target_property(nanobind_library python_module LINK_LIBRARIES)
set_target_properties(${nanobind_library} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                                                     EXPORT_COMPILE_COMMANDS OFF)
target_compile_definitions(python_module PRIVATE OFFHAND_VERSION="${PROJECT_VERSION}")
target_include_directories(python_module PRIVATE include)
target_link_libraries(python_module PRIVATE offhand)
compile_by_folder(python_module)

file(GLOB_RECURSE package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/offhand offhand/*.py
     offhand/*.pyi offhand/py.typed)
foreach(name IN LISTS package_files)
  cmake_path(GET name PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/offhand/${name} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  # A wheel holds no links, so the library has one name.
  set_property(TARGET offhand PROPERTY VERSION)
  set_property(TARGET offhand PROPERTY SOVERSION)
  install(TARGETS python_module DESTINATION .)
  install(DIRECTORY include/offhand TYPE INCLUDE)
endif()
if(OFFHAND_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
