# Boost and Eigen are used as headers only. They come from the system, or from the cmeel wheels of
# the Python environment that runs the build.
if(NOT (CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
   AND NOT (CMAKE_CXX_COMPILER_ID MATCHES "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16))
  message(FATAL_ERROR "randlang needs GCC 12 or Clang 16 or later: install one and name it in CXX")
endif()
find_package(Threads REQUIRED)

if(RANDLANG_PYTHON)
  find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
  if(NOT Python_FOUND)
    message(FATAL_ERROR "randlang needs Python 3.11 or later with its headers (Debian: apt install python3-dev)")
  endif()
else()
  find_package(Python QUIET COMPONENTS Interpreter)
endif()
if(Python_EXECUTABLE)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import sys; print(';'.join(p + '/cmeel.prefix' for p in sys.path if p))"
    OUTPUT_VARIABLE cmeel_prefixes OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

find_path(RANDLANG_BOOST boost/unordered/unordered_flat_map.hpp HINTS ${cmeel_prefixes} PATH_SUFFIXES include)
if(NOT RANDLANG_BOOST)
  message(FATAL_ERROR "randlang needs the headers of Boost 1.81 or later: pip install cmeel-boost")
endif()
find_path(RANDLANG_EIGEN Eigen/Dense HINTS ${cmeel_prefixes} PATH_SUFFIXES include/eigen3 eigen3)
if(NOT RANDLANG_EIGEN)
  message(FATAL_ERROR "randlang needs the headers of Eigen 3.4 or later: pip install cmeel-eigen")
endif()
set(third_party_includes ${RANDLANG_BOOST} ${RANDLANG_EIGEN})
