# MPI for btd's own programs. It sets BTD_HAS_MPI, and none of it reaches btd::btd.

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
set(BTD_HAS_MPI ${MPI_CXX_FOUND})
if(NOT BTD_HAS_MPI)
  message(STATUS "btd: MPI was not found, so the command will run as one process only")
endif()

# Adds a test of a command that is mpirun or starts it. Open MPI then keeps to this machine's
# shared memory, with more processes than cores, for any user.
function(btd_add_mpi_test name processes)
  set(environment OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_odls_base_sigkill_timeout=0
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 ASAN_OPTIONS=detect_leaks=0)
  add_test(NAME "${name}" COMMAND ${ARGN})
  set_tests_properties("${name}" PROPERTIES
    ENVIRONMENT "${environment}" PROCESSORS ${processes} TIMEOUT 600 LABELS mpi)
endfunction()
