#pragma once

#include <chrono>
#include <string>

namespace btd::cli {

/// One line on stderr that is rewritten in place and erased at the end. Silent unless stderr is a
/// terminal, so logs and pipes stay clean.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  /// Whether it is time for a new text. Asking first spares fast iterations the formatting.
  [[nodiscard]] bool due() const;

  void show(const std::string& text);

 private:
  bool on_terminal_;
  std::chrono::steady_clock::time_point next_update_;
};

}  // namespace btd::cli
