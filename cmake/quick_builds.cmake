# Unity builds, precompiled headers and a compiler cache. Most of a file's compile time goes on the standard
# library's templates, which a folder then parses and instantiates once.
option(OFFHAND_UNITY "Compile each folder as one unit, with precompiled headers" ON)

find_program(OFFHAND_CCACHE ccache)
if(PROJECT_IS_TOP_LEVEL AND OFFHAND_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # It takes a precompiled header only with these.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${OFFHAND_CCACHE})
endif()

# A source with compile options of its own stays apart.
function(compile_by_folder target)
  if(NOT OFFHAND_UNITY)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes each included source for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

function(precompile target)
  if(NOT OFFHAND_UNITY)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_source_file_property(options ${source} COMPILE_OPTIONS)
    if(options)
      set_source_files_properties(${source} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
  target_precompile_headers(${target} PRIVATE ${ARGN})
endfunction()
