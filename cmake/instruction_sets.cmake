# One object for each instruction set, from the same source. dispatch.cpp chooses at run time.
function(add_instruction_set name table lanes)
  add_library(overtone_${name} OBJECT src/backend/cpu/simd/table.cpp)
  target_link_libraries(overtone_${name} PRIVATE overtone_settings)
  target_compile_definitions(overtone_${name} PRIVATE OVERTONE_TABLE=${table}
                             OVERTONE_SET="${name}" OVERTONE_LANES=${lanes})
  target_compile_options(overtone_${name} PRIVATE -ffp-contract=fast ${ARGN})
  target_sources(overtone PRIVATE $<TARGET_OBJECTS:overtone_${name}>)
endfunction()

add_instruction_set(portable kPortableKernels 4)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_instruction_set(avx2 kAvx2Kernels 4 -mavx2 -mfma -mtune=haswell)
  add_instruction_set(avx512 kAvx512Kernels 8 -mavx512f -mavx512dq -mavx512vl -mfma
                      -mtune=icelake-server -mprefer-vector-width=512)
  set_source_files_properties(src/backend/cpu/dispatch.cpp PROPERTIES
                              COMPILE_DEFINITIONS OVERTONE_X86)
endif()
