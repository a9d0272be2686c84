# The component "sdk" is what C and C++ programs need. A wheel leaves it out, but its build folder
# can still install it: cmake --install FOLDER --component sdk --prefix PLACE
include(CMakePackageConfigHelpers)
set(sdk COMPONENT sdk)
set(runtime_targets overtone)
foreach(plugin overtone_cuda overtone_webgpu)
  if(TARGET ${plugin})
    list(APPEND runtime_targets ${plugin})
  endif()
endforeach()

# The library, its plug-ins and any bundled OpenBLAS go in one folder.
function(install_runtime folder)
  install(TARGETS ${runtime_targets} DESTINATION ${folder} ${ARGN})
  if(OVERTONE_BUNDLE_BLAS)
    install(PROGRAMS ${blas_libraries} DESTINATION ${folder} ${ARGN})
    install(FILES ${blas_licence} DESTINATION ${folder} RENAME OPENBLAS_LICENSE.txt ${ARGN})
  endif()
endfunction()

if(SKBUILD)
  install_runtime(overtone)
  list(APPEND sdk EXCLUDE_FROM_ALL)
endif()
install_runtime(${CMAKE_INSTALL_LIBDIR} ${sdk})
install(DIRECTORY include/overtone TYPE INCLUDE ${sdk})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/overtone)
install(TARGETS overtone EXPORT overtone DESTINATION ${CMAKE_INSTALL_LIBDIR} ${sdk})
install(EXPORT overtone NAMESPACE overtone:: FILE overtoneConfig.cmake
        DESTINATION ${package_folder} ${sdk})
write_basic_package_version_file(overtoneConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/overtoneConfigVersion.cmake DESTINATION ${package_folder} ${sdk})

# Paths start from the file's own place, since the prefix may be chosen only when installing.
file(RELATIVE_PATH headers_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/overtone.pc.in overtone.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/overtone.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig ${sdk})
