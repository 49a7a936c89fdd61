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
