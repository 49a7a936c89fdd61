#include "process.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include <chrono>
#include <stdexcept>
#include <thread>

namespace btd::test {

Process::Process(Arguments arguments, const std::function<void()>& prepare,
                 const std::string& program) {
  arguments.insert(arguments.begin(), program);
  std::vector<char*> pointers;
  for (auto& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);

  id_ = fork();
  if (id_ < 0) throw std::runtime_error("cannot start " + program);
  if (id_ == 0) {
    dup2(creat((captured_ / "out").c_str(), 0600), STDOUT_FILENO);
    dup2(creat((captured_ / "err").c_str(), 0600), STDERR_FILENO);
    prepare();
    execv(program.c_str(), pointers.data());
    _exit(127);
  }
}

Process::~Process() {
  if (id_ > 0) {
    send(SIGKILL);
    waitpid(id_, nullptr, 0);
  }
}

void Process::await(const fs::path& path) {
  for (int waits = 0; waits < 30'000 && !fs::exists(path); ++waits)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  if (!fs::exists(path)) throw std::runtime_error(path.string() + " never appeared");
}

void Process::send(int signal) const {
  if (id_ > 0) kill(id_, signal);
}

Outcome Process::wait() {
  int status = 0;
  waitpid(id_, &status, 0);
  id_ = 0;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents_of(captured_ / "out"),
          contents_of(captured_ / "err")};
}

}  // namespace btd::test
