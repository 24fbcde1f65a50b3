cmake_minimum_required(VERSION 3.25)
project(Confident CXX)

find_package(Sluice 0.1 REQUIRED COMPONENTS Runtime Compiler)
add_executable(confident confident.cpp)
target_link_libraries(confident PRIVATE Sluice::compiler Sluice::runtime)
