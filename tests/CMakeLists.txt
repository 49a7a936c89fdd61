find_package(Catch2 REQUIRED)
include("${Catch2_DIR}/Catch.cmake")

set(BTD_SKIP_STATUS 77)
# Tests run side by side, where threads that spin would hold each other up.
set(BTD_TEST_PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
add_library(btd_test_main STATIC catch_main.cpp)
target_include_directories(btd_test_main PUBLIC .)
target_compile_definitions(btd_test_main PRIVATE BTD_SKIP_STATUS=${BTD_SKIP_STATUS})
target_link_libraries(btd_test_main PUBLIC Catch2::Catch2 PRIVATE btd_warnings)
# The runner does no numerics, and optimizing it would take longer than it ever runs.
target_compile_options(btd_test_main PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)

# Gives ctest each test case of a Catch2 program. Cases tagged [data] read real data from
# BTD_DATA_DIR, and are reported as skipped where it is not set.
function(btd_discover_tests target)
  catch_discover_tests(${target} TEST_SPEC "~[data]~[mpi]" PROPERTIES ${BTD_TEST_PROPERTIES})
  catch_discover_tests(${target} TEST_SPEC "[data]" EXTRA_ARGS --needs-data
    PROPERTIES ${BTD_TEST_PROPERTIES} SKIP_RETURN_CODE ${BTD_SKIP_STATUS} LABELS data)
endfunction()

# `factorize` behind plain functions, which keeps the tests that fit a model cheap to compile.
add_library(btd_test_fitting STATIC fitting_double.cpp fitting_float.cpp objectives.cpp problems.cpp)
target_link_libraries(btd_test_fitting PUBLIC btd_precompiled PRIVATE btd_warnings)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.cpp)
list(REMOVE_ITEM sources allocation_test.cpp)
add_executable(btd_tests ${sources})
target_link_libraries(btd_tests PRIVATE btd_test_fitting btd_test_main btd_warnings)
btd_discover_tests(btd_tests)

# This test replaces glibc's malloc, so it shares a program with neither other tests nor ASan.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__GLIBC__ cstdlib BTD_HAS_GLIBC)
if(BTD_HAS_GLIBC AND NOT BTD_SANITIZE)
  add_executable(btd_allocation_test allocation_test.cpp)
  target_link_libraries(btd_allocation_test PRIVATE btd_test_fitting btd_test_main btd_warnings)
  catch_discover_tests(btd_allocation_test PROPERTIES ${BTD_TEST_PROPERTIES})
endif()

if(BTD_HAS_MPI)
  add_subdirectory(mpi)
endif()
if(BTD_BUILD_CLI)
  add_subdirectory(cli)
endif()
if(BTD_INSTALL AND PROJECT_IS_TOP_LEVEL AND NOT BTD_SANITIZE)
  add_subdirectory(packaging)
  add_subdirectory(tree)
endif()
