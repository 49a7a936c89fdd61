find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(BTD_TEST_FORMATS REQUIRED IMPORTED_TARGET libzip sndfile)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
add_executable(btd_cli_tests ${sources})
target_link_libraries(btd_cli_tests
  PRIVATE btd_input btd_test_fitting btd_test_main btd_warnings nlohmann_json::nlohmann_json
          PkgConfig::BTD_TEST_FORMATS ZLIB::ZLIB)
target_compile_definitions(btd_cli_tests PRIVATE BTD_COMMAND="$<TARGET_FILE:btd_cli>"
  BTD_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
# The work is done by the command, so optimizing the tests would only slow the build.
target_compile_options(btd_cli_tests PRIVATE -O0)
add_dependencies(btd_cli_tests btd_cli)
btd_discover_tests(btd_cli_tests)

if(BTD_HAS_MPI)
  target_compile_definitions(btd_cli_tests PRIVATE BTD_MPIRUN="${MPIEXEC_EXECUTABLE}")
  btd_add_mpi_test("the command under mpirun" 3 $<TARGET_FILE:btd_cli_tests> "[mpi]")
endif()

find_program(BTD_BROWSER NAMES chromium chromium-browser google-chrome)
if(BTD_BROWSER AND NOT BTD_SANITIZE)
  target_compile_definitions(btd_cli_tests PRIVATE BTD_BROWSER="${BTD_BROWSER}")
endif()
