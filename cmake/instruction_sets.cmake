# Each file of simd/ is compiled once for each instruction set. dispatch.h chooses at run time.
file(GLOB simd_sources CONFIGURE_DEPENDS src/backend/cpu/simd/*.cpp)

function(add_instruction_set name table lanes)
  add_library(overtone_${name} OBJECT ${simd_sources})
  target_link_libraries(overtone_${name} PRIVATE overtone_settings)
  target_compile_definitions(overtone_${name} PRIVATE OVERTONE_TABLE=${table}
                             OVERTONE_SET="${name}" OVERTONE_LANES=${lanes})
  target_compile_options(overtone_${name} PRIVATE -ffp-contract=fast ${ARGN})
  target_sources(overtone PRIVATE $<TARGET_OBJECTS:overtone_${name}>)
endfunction()

add_instruction_set(portable kPortable 4)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_instruction_set(avx2 kAvx2 4 -mavx2 -mfma -mtune=haswell)
  add_instruction_set(avx512 kAvx512 8 -mavx512f -mavx512dq -mavx512vl -mfma -mtune=icelake-server
                      -mprefer-vector-width=512)
endif()

# Nothing reads the floating-point flags, and to keep them would stop these loops from being vectorised.
set_source_files_properties(src/backend/cpu/simd/band_math.cpp PROPERTIES COMPILE_OPTIONS
                            -fno-trapping-math)
