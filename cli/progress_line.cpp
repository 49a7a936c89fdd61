#include "progress_line.hpp"

#include <iostream>

#include <unistd.h>

namespace btd::cli {
namespace {

constexpr auto erase_line = "\r\033[K";
constexpr std::chrono::milliseconds update_interval{100};

}  // namespace

ProgressLine::ProgressLine() : on_terminal_(isatty(STDERR_FILENO) == 1) {}

ProgressLine::~ProgressLine() {
  if (on_terminal_) {
    std::cerr << erase_line;
  }
}

bool ProgressLine::due() const {
  return on_terminal_ && std::chrono::steady_clock::now() >= next_update_;
}

void ProgressLine::show(const std::string& text) {
  std::cerr << erase_line + text;
  next_update_ = std::chrono::steady_clock::now() + update_interval;
}

}  // namespace btd::cli
