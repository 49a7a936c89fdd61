#include "signals.hpp"

#include <unistd.h>
#include <atomic>
#include <csignal>
#include <string_view>
#include <tuple>

namespace btd::cli {
namespace {

// An atomic, since the signal may be delivered to one of the solver's threads.
std::atomic<bool> stop_flag{false};
static_assert(std::atomic<bool>::is_always_lock_free);

void request_stop(int /*signal*/) { stop_flag = true; }

void end_on_bus_error(int /*signal*/) {
  constexpr std::string_view message =
      "btd: an input file was cut short, or its disk failed, while it was being read\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(1);
}

}  // namespace

void defer_signals() {
  std::signal(SIGINT, request_stop);
  std::signal(SIGTERM, request_stop);
  std::signal(SIGXFSZ, SIG_IGN);
}

void report_lost_mappings() { std::signal(SIGBUS, end_on_bus_error); }

bool stop_requested() { return stop_flag; }

}  // namespace btd::cli
