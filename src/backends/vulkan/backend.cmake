find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS ENV VULKAN_SDK PATH_SUFFIXES include)
find_path(SHADERC_INCLUDE_DIR shaderc/shaderc.h HINTS ENV VULKAN_SDK PATH_SUFFIXES include)
# Debian's shaderc_combined is not combined, and its shared library lacks the same parts.
set(shaderc_parts)
foreach(part shaderc_combined glslang MachineIndependent GenericCodeGen OSDependent OGLCompiler SPIRV
             SPIRV-Tools-opt SPIRV-Tools)
  find_library(${part}_LIBRARY NAMES lib${part}.a ${part} HINTS ENV VULKAN_SDK PATH_SUFFIXES lib)
  if(${part}_LIBRARY)
    list(APPEND shaderc_parts ${${part}_LIBRARY})
  endif()
endforeach()

include(CMakeDependentOption)
cmake_dependent_option(OFFHAND_VULKAN "Build the Vulkan back end" ON
                       "VULKAN_INCLUDE_DIR;SHADERC_INCLUDE_DIR;shaderc_combined_LIBRARY" OFF)
add_feature_info(vulkan OFFHAND_VULKAN
                 "OFFHAND_VULKAN, which needs libvulkan-dev, libshaderc-dev, glslang-dev and spirv-tools")

get_target_property(core_sources offhand_core SOURCES)
if(OFFHAND_VULKAN)
  list(FILTER core_sources EXCLUDE REGEX "/backends/vulkan/absent.cpp$")
  target_include_directories(offhand_core SYSTEM PUBLIC ${VULKAN_INCLUDE_DIR})

  # shaderc is several times the size of Offhand, so only a process that compiles GLSL loads it.
  add_library(offhand_glsl MODULE ${CMAKE_CURRENT_LIST_DIR}/shaders/glsl_module.c)
  set_target_properties(offhand_glsl PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(offhand_glsl SYSTEM PRIVATE ${SHADERC_INCLUDE_DIR})
  target_link_libraries(offhand_glsl PRIVATE -Wl,--start-group ${shaderc_parts} -Wl,--end-group Threads::Threads)
  target_link_options(offhand_glsl PRIVATE -s LINKER:--exclude-libs=ALL LINKER:--gc-sections LINKER:-z,defs)
  add_dependencies(offhand_core offhand_glsl)
  install(TARGETS offhand_glsl LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
else()
  list(FILTER core_sources EXCLUDE REGEX "/backends/vulkan/")
  list(APPEND core_sources ${CMAKE_CURRENT_LIST_DIR}/absent.cpp)
endif()
set_target_properties(offhand_core PROPERTIES SOURCES "${core_sources}")
