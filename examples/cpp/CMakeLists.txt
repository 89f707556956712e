cmake_minimum_required(VERSION 3.22)
project(entropy LANGUAGES CXX)

find_package(randlang 0.1 REQUIRED)
add_executable(entropy entropy.cpp)
target_link_libraries(entropy PRIVATE randlang::randlang)
