include(FetchContent)
set(INSTALL_GTEST OFF)
FetchContent_Declare(GTest GIT_REPOSITORY https://github.com/google/googletest GIT_TAG v1.15.2
                     FIND_PACKAGE_ARGS)
FetchContent_MakeAvailable(GTest)

file(GLOB test_sources CONFIGURE_DEPENDS tests/cpp/*.cpp)
add_executable(overtone_tests ${test_sources})
target_link_libraries(overtone_tests PRIVATE overtone overtone_settings GTest::gtest_main)
# Optimising the tests would take longer than it saves.
target_compile_options(overtone_tests PRIVATE -O1)
enable_testing()
add_test(NAME overtone_tests COMMAND overtone_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# The system's OpenBLAS has the names that the shim takes over; the bundled one has its own.
if(OVERTONE_BUNDLE_BLAS AND NOT OVERTONE_SANITIZE)
  add_library(netlib_shim MODULE tests/netlib/shim.cpp)
  target_link_libraries(netlib_shim PRIVATE overtone overtone_settings)
endif()
