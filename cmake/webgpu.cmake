# The WebGPU plug-in. It loads wgpu-native at run time, so building it needs nothing.

# The drivers are not instrumented.
if(NOT OVERTONE_WEBGPU OR OVERTONE_SANITIZE)
  return()
endif()

file(GLOB shaders CONFIGURE_DEPENDS src/backend/webgpu/shaders/*.wgsl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shaders})
set(shader_table "")
foreach(shader IN LISTS shaders)
  cmake_path(GET shader STEM name)
  file(READ ${shader} code)
  string(APPEND shader_table "{\"${name}\", R\"wgsl(${code})wgsl\"},\n")
endforeach()
file(CONFIGURE OUTPUT webgpu/webgpu_shaders.inc CONTENT "@shader_table@" @ONLY)

file(GLOB webgpu_sources CONFIGURE_DEPENDS src/backend/webgpu/*.cpp)
add_library(overtone_webgpu MODULE ${webgpu_sources})
target_link_libraries(overtone_webgpu PRIVATE overtone overtone_settings ${CMAKE_DL_LIBS})
target_include_directories(overtone_webgpu PRIVATE ${PROJECT_BINARY_DIR}/webgpu)
target_link_options(overtone_webgpu PRIVATE LINKER:--no-undefined)
set_target_properties(overtone_webgpu PROPERTIES CXX_VISIBILITY_PRESET hidden)
