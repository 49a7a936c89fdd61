#pragma once

#if defined(_OPENMP) && defined(__linux__)
#include <omp.h>
#include <sched.h>
#endif

namespace btd::detail {

/// Starts this thread's OpenMP team, if it has not yet had one as large.
///
/// Linux often puts a new thread on its parent's processor, above all in a virtual machine. The two
/// then wait out whole time slices for each other, for up to 30 ms. So a thread that finds itself
/// there steps aside. Its affinity ends as it began.
inline void start_threads([[maybe_unused]] int count) {
#if defined(_OPENMP) && defined(__linux__)
  thread_local int started = 1;
  if (count <= started || omp_in_parallel() != 0) return;
  started = count;
  const int parent = ::sched_getcpu();
  // With more threads than processors, the parent sleeps while it waits, and does not spin.
#pragma omp parallel num_threads(count == omp_get_num_procs() ? count + 1 : count)
  {
    cpu_set_t allowed;
    if (omp_get_thread_num() > 0 && parent >= 0 && ::sched_getcpu() == parent &&
        ::sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
      cpu_set_t others = allowed;
      CPU_CLR(static_cast<unsigned>(parent), &others);
      if (::sched_setaffinity(0, sizeof others, &others) == 0)
        ::sched_setaffinity(0, sizeof allowed, &allowed);
    }
  }
#endif
}

}  // namespace btd::detail
