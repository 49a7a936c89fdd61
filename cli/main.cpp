#include <algorithm>
#include <cctype>
#include <exception>
#include <iostream>
#include <new>
#include <string>

#include "arguments.hpp"
#include "btd/core/error.hpp"

namespace {

constexpr int bad_usage_status = 2;
constexpr int other_failure_status = 1;

/// A cause may quote a file name or an argument, which must not break the line or drive a terminal.
int fail(int status, std::string cause) {
  std::ranges::replace_if(cause, [](unsigned char byte) { return std::iscntrl(byte) != 0; }, ' ');
  std::cerr << "btd: " << cause << '\n';
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    btd::cli::run_command_line(argc, argv);
    return 0;
  } catch (const btd::InvalidArgument& error) {
    return fail(bad_usage_status, error.what());
  } catch (const std::bad_alloc&) {
    return fail(other_failure_status, "there is not enough memory for this data and rank");
  } catch (const std::exception& error) {
    return fail(other_failure_status, error.what());
  }
}
