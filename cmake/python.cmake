execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
file(GLOB binding_sources CONFIGURE_DEPENDS python/bindings/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${binding_sources})
target_link_libraries(_core PRIVATE overtone overtone_settings)
install(TARGETS _core DESTINATION overtone)

# Each family's classes are made from the declarations at import, and their type stubs here.
set(stub_writer ${PROJECT_SOURCE_DIR}/python/overtone/_declarations.py)
add_custom_command(
  OUTPUT stubs/models.pyi
  COMMAND ${Python_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/cmake/write_stubs.py
          ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${stub_writer} stubs
  DEPENDS _core overtone ${stub_writer} cmake/write_stubs.py)
add_custom_target(overtone_stubs ALL DEPENDS stubs/models.pyi)
install(DIRECTORY ${PROJECT_BINARY_DIR}/stubs/ DESTINATION overtone)
