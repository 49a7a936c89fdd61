add_executable(btd_mpi_tests shared_fit_test.cpp)
target_link_libraries(btd_mpi_tests PRIVATE btd_test_fitting btd_test_main btd_warnings MPI::MPI_CXX)
# The work is done by the precompiled solver.
target_compile_options(btd_mpi_tests PRIVATE -O0)

foreach(processes IN ITEMS 1 2 3)
  btd_add_mpi_test("fits shared by ${processes} under MPI" ${processes}
    "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${processes} $<TARGET_FILE:btd_mpi_tests>)
endforeach()
