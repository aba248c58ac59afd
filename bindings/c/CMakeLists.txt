# The C interface is part of liboffhand.so.
file(GLOB c_interface_sources CONFIGURE_DEPENDS *.cpp)
add_library(offhand_c OBJECT ${c_interface_sources})
set_target_properties(offhand_c PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                           VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(offhand_c PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(offhand_c PRIVATE fmt::fmt)
target_sources(offhand PRIVATE $<TARGET_OBJECTS:offhand_c>)
compile_by_folder(offhand_c)
