if(OVERTONE_BUNDLE_BLAS)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c [[
from importlib.metadata import files
print(";".join(str(f.locate()) for f in files("scipy-openblas32")), end="")]]
    OUTPUT_VARIABLE blas_libraries COMMAND_ERROR_IS_FATAL ANY)
  set(blas_licence ${blas_libraries})
  list(FILTER blas_licence INCLUDE REGEX "/LICENSE[^/]*$")
  list(FILTER blas_libraries INCLUDE REGEX "/scipy_openblas32/lib/lib[^/]*\\.so[^/]*$")
  file(COPY ${blas_libraries} DESTINATION ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  target_link_libraries(overtone PRIVATE ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libscipy_openblas.so)
  set_source_files_properties(src/backend/cpu/blas.cpp src/backend/cpu/openblas.cpp PROPERTIES
                              COMPILE_DEFINITIONS OVERTONE_SCIPY_OPENBLAS)
else()
  find_library(OPENBLAS_LIBRARY openblas REQUIRED)
  target_link_libraries(overtone PRIVATE ${OPENBLAS_LIBRARY})
endif()
