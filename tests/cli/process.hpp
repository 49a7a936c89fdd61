#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "scratch.hpp"

namespace btd::test {

using Arguments = std::vector<std::string>;

struct Outcome {
  int status;  ///< -1 if a signal ended the program.
  std::string out;
  std::string err;
};

/// The built btd command, or what launches it, running.
class Process {
 public:
  /// `prepare` runs in the new process just before the command starts.
  explicit Process(
      Arguments arguments, const std::function<void()>& prepare = [] {},
      const std::string& program = BTD_COMMAND);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  /// Returns once `path` exists, and fails the test if it never does.
  static void await(const fs::path& path);

  void send(int signal) const;
  Outcome wait();

 private:
  Scratch captured_;
  pid_t id_ = 0;  ///< 0 once it has ended.
};

}  // namespace btd::test
