if(NOT BTD_BUILD_CLI OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "BTD_BUILD_FUZZERS needs Clang and BTD_BUILD_CLI; scripts/fuzz sets them")
endif()
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(BTD_ZIP REQUIRED IMPORTED_TARGET libzip)

add_library(btd_fuzz_harness STATIC harness.cpp)
target_include_directories(btd_fuzz_harness PRIVATE ../tests/cli)
target_link_libraries(btd_fuzz_harness
  PUBLIC btd_input btd_warnings nlohmann_json::nlohmann_json PRIVATE PkgConfig::BTD_ZIP)
target_link_options(btd_fuzz_harness INTERFACE -fsanitize=fuzzer)

# For clang-tidy, which then reads the library once: each `try_input` gets a name of its own.
if(BTD_JOIN_PROGRAMS)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  set_property(TARGET btd_fuzz_harness PROPERTY SOURCES ${sources})
  target_compile_definitions(btd_fuzz_harness PRIVATE try_input=BTD_FUZZER)
  set_target_properties(btd_fuzz_harness PROPERTIES UNITY_BUILD ON UNITY_BUILD_UNIQUE_ID BTD_FUZZER)
  return()
endif()

# btd_add_fuzzer(NAME [SOURCE-OF-THE-COMMAND]...)
function(btd_add_fuzzer name)
  list(TRANSFORM ARGN PREPEND ../cli/)
  add_executable(fuzz_${name} ${name}.cpp ${ARGN})
  target_link_libraries(fuzz_${name} PRIVATE btd_fuzz_harness)
endfunction()

set(grain_sources demix/grain_table.cpp demix/headings.cpp demix/workbook_layouts.cpp)
btd_add_fuzzer(numpy)
btd_add_fuzzer(sparse_text)
btd_add_fuzzer(tables ${grain_sources} spatial/cell_ids.cpp spatial/name_files.cpp
  spatial/positions.cpp)
btd_add_fuzzer(workbook ${grain_sources})
btd_add_fuzzer(syntax factorize/constraint_rules.cpp factorize/constraint_text.cpp
  factorize/given_files.cpp factorize/objectives.cpp)
btd_add_fuzzer(saved_runs demix/saved_sources.cpp factorize/earlier_run.cpp
  factorize/given_files.cpp)
btd_add_fuzzer(saved_files)
