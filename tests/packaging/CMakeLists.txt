foreach(route IN ITEMS find_package add_subdirectory FetchContent)
  set(name "a project using ${route} runs the quickstart")
  add_test(NAME "${name}"
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/consume" ${route} "${PROJECT_BINARY_DIR}"
      "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}" "-DEigen3_DIR=${Eigen3_DIR}")
  set_tests_properties("${name}" PROPERTIES LABELS packaging)
endforeach()
