file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(randlang_tests ${sources})
randlang_internal(randlang_tests)
randlang_by_folder(randlang_tests ${sources})
randlang_wider_kernels(randlang_tests test_kernels ${sources})
target_link_libraries(randlang_tests PRIVATE randlang)
target_compile_options(randlang_tests PRIVATE -Og)
# This is Boost's runner, which takes a minute to instrument.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all" SKIP_PRECOMPILE_HEADERS ON)

# Threads meet in the same code on every instruction set. A set that the processor lacks is reported as skipped.
if(RANDLANG_SANITIZE STREQUAL "thread")
  # The slowest suites start no threads of their own.
  add_test(NAME widest COMMAND randlang_tests --run_test=!grammar_files:!row_sampling:!random_rows:!predictions)
  return()
endif()
foreach(isa baseline avx2 avx512)
  add_test(NAME ${isa} COMMAND randlang_tests)
  set_tests_properties(${isa} PROPERTIES ENVIRONMENT RANDLANG_ISA=${isa} SKIP_RETURN_CODE 77)
endforeach()
