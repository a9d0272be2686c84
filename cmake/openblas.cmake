if(OVERTONE_BUNDLE_BLAS)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c [[
from importlib.metadata import files
print(";".join(str(f.locate()) for f in files("scipy-openblas32")), end="")]]
    OUTPUT_VARIABLE libraries COMMAND_ERROR_IS_FATAL ANY)
  set(licence ${libraries})
  list(FILTER licence INCLUDE REGEX "/LICENSE[^/]*$")
  list(FILTER libraries INCLUDE REGEX "/scipy_openblas32/lib/lib[^/]*\\.so[^/]*$")
  file(COPY ${libraries} DESTINATION ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  install(PROGRAMS ${libraries} DESTINATION ${OVERTONE_LIBRARY_DIR})
  install(FILES ${licence} DESTINATION ${OVERTONE_LIBRARY_DIR} RENAME OPENBLAS_LICENSE.txt)
  target_link_libraries(overtone PRIVATE ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libscipy_openblas.so)
  set_source_files_properties(src/backend/cpu/blas.cpp PROPERTIES
                              COMPILE_DEFINITIONS OVERTONE_SCIPY_OPENBLAS)
else()
  find_library(OPENBLAS_LIBRARY openblas REQUIRED)
  target_link_libraries(overtone PRIVATE ${OPENBLAS_LIBRARY})
endif()
