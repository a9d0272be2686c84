cmake_minimum_required(VERSION 3.25)
project(overtone_examples LANGUAGES CXX)

find_package(overtone 0.1 REQUIRED)
add_executable(predict predict.cpp)
target_link_libraries(predict PRIVATE overtone::overtone)
