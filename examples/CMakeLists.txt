file(GLOB sources CONFIGURE_DEPENDS *.cpp)

# For clang-tidy, which then reads the library once: each `main` gets a name of its own.
if(BTD_JOIN_PROGRAMS)
  add_library(btd_examples OBJECT ${sources})
  target_link_libraries(btd_examples PRIVATE btd_precompiled btd_warnings)
  if(BTD_HAS_MPI)
    target_sources(btd_examples PRIVATE mpi/shared_fit.cpp)
    target_link_libraries(btd_examples PRIVATE MPI::MPI_CXX)
  endif()
  target_compile_definitions(btd_examples PRIVATE main=BTD_EXAMPLE)
  set_target_properties(btd_examples PROPERTIES UNITY_BUILD ON UNITY_BUILD_UNIQUE_ID BTD_EXAMPLE
    UNITY_BUILD_CODE_BEFORE_INCLUDE "#pragma GCC diagnostic ignored \"-Wreturn-type\"")
  return()
endif()

foreach(source IN LISTS sources)
  cmake_path(GET source STEM example)
  add_executable(${example} "${source}")
  target_link_libraries(${example} PRIVATE btd_precompiled btd_warnings)
  if(BTD_BUILD_TESTS)
    add_test(NAME "example ${example} runs" COMMAND ${example})
  endif()
endforeach()

if(BTD_HAS_MPI)
  add_executable(shared_fit mpi/shared_fit.cpp)
  target_link_libraries(shared_fit PRIVATE btd_precompiled btd_warnings MPI::MPI_CXX)
  if(BTD_BUILD_TESTS)
    btd_add_mpi_test("example shared_fit runs" 2
      "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:shared_fit>)
  endif()
endif()
