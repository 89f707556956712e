file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(randlang_tests ${sources})
randlang_internal(randlang_tests)
target_link_libraries(randlang_tests PRIVATE randlang)
target_compile_options(randlang_tests PRIVATE -O1)

# A processor that lacks an instruction set runs the next narrower one.
foreach(isa baseline avx2 avx512)
  add_test(NAME ${isa} COMMAND randlang_tests)
  set_tests_properties(${isa} PROPERTIES ENVIRONMENT RANDLANG_ISA=${isa})
endforeach()
