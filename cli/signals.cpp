#include "signals.hpp"

#include <atomic>
#include <csignal>

namespace btd::cli {
namespace {

// An atomic, since the signal may be delivered to one of the solver's threads.
std::atomic<bool> stop_flag{false};
static_assert(std::atomic<bool>::is_always_lock_free);

void request_stop(int /*signal*/) { stop_flag = true; }

}  // namespace

void defer_signals() {
  std::signal(SIGINT, request_stop);
  std::signal(SIGTERM, request_stop);
  std::signal(SIGXFSZ, SIG_IGN);
}

bool stop_requested() { return stop_flag; }

}  // namespace btd::cli
