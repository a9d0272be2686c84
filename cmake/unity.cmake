# Compiles each folder as one unit, so that its headers are parsed and instrumented once. A file
# with definitions of its own stays apart.
foreach(file IN LISTS sources test_sources)
  cmake_path(RELATIVE_PATH file OUTPUT_VARIABLE relative)
  cmake_path(GET relative PARENT_PATH folder)
  string(MAKE_C_IDENTIFIER ${folder} group)
  set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${group})
endforeach()
foreach(target overtone overtone_tests)
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  endif()
endforeach()
