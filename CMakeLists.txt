cmake_minimum_required(VERSION 3.21...3.31)
project(btd VERSION 0.1.0 DESCRIPTION "Constrained tensor factorization" LANGUAGES CXX)

option(BTD_OPENMP "Use OpenMP threads if the compiler has them" ON)
option(BTD_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
option(BTD_BUILD_CLI "Build the btd command" ${PROJECT_IS_TOP_LEVEL})
option(BTD_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(BTD_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(BTD_BUILD_BENCHMARKS "Build the Google Benchmark suite" OFF)
option(BTD_WARNINGS_AS_ERRORS "Fail on a warning in btd's own programs" OFF)
option(BTD_SANITIZE "Build btd's own programs with ASan and UBSan" OFF)

include(GNUInstallDirs)

add_library(btd INTERFACE)
add_library(btd::btd ALIAS btd)
target_compile_features(btd INTERFACE cxx_std_20)
target_include_directories(btd INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

include(cmake/btdDependencies.cmake)
btd_find_dependencies(dependencies problem)
if(problem)
  message(FATAL_ERROR "${problem}")
endif()
# An installed btd looks for its dependencies again, on the machine that uses it.
target_link_libraries(btd INTERFACE "$<BUILD_INTERFACE:${dependencies}>")

include(cmake/BuildSettings.cmake)

if(BTD_BUILD_TESTS)
  enable_testing()
endif()
if(BTD_BUILD_CLI)
  add_subdirectory(cli)
endif()
if(BTD_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(BTD_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(BTD_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
if(BTD_INSTALL)
  include(cmake/Install.cmake)
endif()
