cmake_minimum_required(VERSION 3.26)
file(STRINGS pyproject.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(randlang VERSION ${version} LANGUAGES CXX)

option(RANDLANG_PYTHON "Build the Python extension" OFF)
option(RANDLANG_TESTS "Build the C++ tests and benchmarks" OFF)
set(RANDLANG_CUDA AUTO CACHE STRING "Build the CUDA backend: ON, OFF, or AUTO for wherever nvcc works")
set(RANDLANG_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
include(cmake/dependencies.cmake)

# A fused multiply-add would change the bits of a seeded grammar, so kernels ask for one by name.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-ffp-contract=off;-fno-math-errno;-fno-semantic-interposition>")
if(RANDLANG_SANITIZE)
  add_compile_options(-fsanitize=${RANDLANG_SANITIZE} -fno-sanitize-recover=all -Og -g1 -D_GLIBCXX_ASSERTIONS)
  add_compile_options(-w)  # Instrumented code draws false warnings; the plain build reports the real ones.
  add_link_options(-fsanitize=${RANDLANG_SANITIZE})
endif()

# Compiles these sources a folder at a time, which halves a build. So private names must differ within a folder.
function(randlang_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC would take each source for a header.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  foreach(source ${ARGN})
    if(NOT source MATCHES "(_kernel|/main)\\.cpp$")
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME name)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name})
    endif()
  endforeach()
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(randlang STATIC ${sources})
randlang_by_folder(randlang ${sources})
add_library(randlang::randlang ALIAS randlang)
target_compile_features(randlang PUBLIC cxx_std_20)
target_include_directories(randlang PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(randlang PUBLIC Threads::Threads)

# What the sources and tests see, and users of the installed library do not.
set(private_includes ${PROJECT_SOURCE_DIR}/src)
function(randlang_internal target)
  target_include_directories(${target} PRIVATE ${private_includes})
  target_include_directories(${target} SYSTEM PRIVATE ${third_party_includes})
  # Parsing these once saves a third of the time of a build.
  target_precompile_headers(${target} PRIVATE <algorithm> <array> <cmath> <functional> <map> <memory> <mutex>
                            <numeric> <optional> <span> <sstream> <string> <variant> <vector>)
endfunction()
randlang_internal(randlang)

# A *_kernel.cpp is compiled again for each wider instruction set; see src/numeric/simd.hpp.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS src/*_kernel.cpp)
  foreach(bits 256 512)
    add_library(kernels${bits} OBJECT ${kernels})
    randlang_internal(kernels${bits})
    target_include_directories(kernels${bits} PRIVATE include)
    target_compile_definitions(kernels${bits} PRIVATE RANDLANG_VECTOR_BITS=${bits})
    target_sources(randlang PRIVATE $<TARGET_OBJECTS:kernels${bits}>)
  endforeach()
endif()

include(cmake/cuda.cmake)
include(cmake/install.cmake)
if(RANDLANG_PYTHON)
  add_subdirectory(bindings)
endif()
if(RANDLANG_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
  add_subdirectory(bench)
endif()
