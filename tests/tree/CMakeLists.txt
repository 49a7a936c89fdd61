# Checks on the source tree and the manual.
add_test(NAME "the library's folders include each other in order"
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/include_order")

set(folders "$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>" ${MPI_CXX_INCLUDE_DIRS})
set(name "the manual's C++ snippets compile")
add_test(NAME "${name}" COMMAND_EXPAND_LISTS
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/doc_snippets" "${CMAKE_CXX_COMPILER}"
    "-isystem$<JOIN:${folders},;-isystem>")
if(BTD_HAS_MPI)
  set_tests_properties("${name}" PROPERTIES ENVIRONMENT WITH_MPI=1)
endif()

# GCC's default mode is C++20, and a bare g++ line must work.
add_test(NAME "the quickstart compiles as C++20" COMMAND_EXPAND_LISTS
  COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only "-I${PROJECT_SOURCE_DIR}/include"
    "-isystem$<JOIN:${folders},;-isystem>" "${PROJECT_SOURCE_DIR}/examples/quickstart.cpp")

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND CMAKE_BUILD_TYPE STREQUAL "Release" AND CMAKE_OBJDUMP
    AND NOT BTD_SANITIZE)
  add_test(NAME "the AVX-512 kernels stay on vectors"
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/vector_kernels" "${CMAKE_OBJDUMP}" "$<TARGET_FILE:btd_precompiled>")
endif()
