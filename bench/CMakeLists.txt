# Each *.cpp here is one program, bench_<name>, built on request.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
  randlang_internal(bench_${name})
  target_link_libraries(bench_${name} PRIVATE randlang)
endforeach()
