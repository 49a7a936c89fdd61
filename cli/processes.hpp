#pragma once

#include <memory>
#include <string>

#include "btd/core/team.hpp"

namespace btd::cli {

/// Joins the other processes, if mpirun has started several. Only the first then prints.
void join_processes();

/// Those processes, or null.
const std::shared_ptr<const detail::Team>& team();

inline bool is_first_process() { return !team() || team()->rank() == 0; }

/// How a process's part of the run ended. A failure has a cause.
struct Ending {
  int status = 0;
  std::string cause = {};
};

/// Returns the status to exit with. Whichever processes have failed, one prints its cause, and none
/// is left waiting.
int leave_processes(const Ending& ending);

}  // namespace btd::cli
