#include "btd/core/parallel.hpp"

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

}  // namespace btd::test
