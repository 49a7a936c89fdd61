#include "btd/core/parallel.hpp"

#include <array>
#include <thread>

#include "catch.hpp"

namespace btd::test {

TEST_CASE("Threads wait for enough work, and sit out a real loss of time", "[parallel]") {
  using std::chrono::milliseconds;
  const detail::ThreadLedger::Clock::time_point now{std::chrono::hours(1)};
  detail::ThreadLedger ledger;
  ledger.note_serial_work(milliseconds(6));
  CHECK_FALSE(ledger.allows_threads(now));
  ledger.note_serial_work(milliseconds(6));
  ledger.note_saving(milliseconds(1000), now);
  ledger.note_saving(milliseconds(-20), now);
  CHECK(ledger.allows_threads(now));
  ledger.note_saving(milliseconds(-20), now);
  CHECK_FALSE(ledger.allows_threads(now + milliseconds(290)));
  CHECK(ledger.allows_threads(now + milliseconds(310)));
}

#if defined(_OPENMP) && defined(__linux__)
TEST_CASE("Starting the threads leaves each free to run where it could", "[parallel]") {
  const auto processors = [] {
    cpu_set_t allowed;
    ::sched_getaffinity(0, sizeof allowed, &allowed);
    return CPU_COUNT(&allowed);
  };
  if (omp_get_proc_bind() != omp_proc_bind_false) return;
  // A new thread has a team of its own, yet to be started.
  std::array<int, 2> found{};
  std::thread([&] {
    detail::ThreadLedger::of_this_thread().insist();
    detail::for_each_tile({2, 1, 1, 2}, [&](int part, Index /*first*/, Index /*count*/) {
      detail::at(found, part) = processors();
    });
  }).join();
  CHECK(found == std::array{processors(), processors()});
}
#endif

}  // namespace btd::test
