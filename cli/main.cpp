#include <exception>
#include <new>

#include "arguments.hpp"
#include "btd/core/error.hpp"
#include "processes.hpp"

namespace {

btd::cli::Ending run(int argc, char** argv) {
  constexpr int bad_usage_status = 2;
  constexpr int other_failure_status = 1;
  try {
    btd::cli::join_processes();
    btd::cli::run_command_line(argc, argv);
    return {};
  } catch (const btd::InvalidArgument& error) {
    return {bad_usage_status, error.what()};
  } catch (const std::bad_alloc&) {
    return {other_failure_status, "there is not enough memory for this data and rank"};
  } catch (const std::exception& error) {
    return {other_failure_status, error.what()};
  }
}

}  // namespace

int main(int argc, char** argv) { return btd::cli::leave_processes(run(argc, argv)); }
