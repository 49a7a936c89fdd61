#pragma once

#include <cmath>
#include <utility>

#include "btd/strategies/solver.hpp"

namespace btd::detail {

/// A fit that runs off in the gaps is mostly in a local minimum, so it gets a few more starts.
/// Three that end alike show that the data itself asks for such values.
template <Real S>
Solved<S> retry_runaway(Solved<S> best) {
  constexpr int most_retries = 8;
  const StopReason reason = best->summary().stop_reason;
  const bool has_settled =
      reason == StopReason::converged ||
      (reason == StopReason::iteration_limit &&
       best->task().options.max_iterations_in_use() >= Options().max_iterations_in_use());
  // Trials, and fits from the user's values, keep their start.
  if (!has_settled || best->task().keeps_order) return best;
  int alike = 1;
  for (int retry = 1; retry <= most_retries && best->summary().runs_off_in_gaps; ++retry) {
    // Restarts use the positive numbers.
    Task<S> task = best->task().started_afresh(-retry);
    task.retry = nullptr;
    Solved<S> other = solve(std::move(task));
    const StopReason ending = other->summary().stop_reason;
    const double gain = (best->score() - other->score()) / (std::abs(best->score()) + 1e-9);
    if (gain > 1e-3) alike = 0;
    if (gain >= -1e-3) ++alike;
    if (gain > 0) best = std::move(other);
    best->summary().retries = retry;
    if (is_interruption(ending)) best->summary().stop_reason = ending;
    if (alike == 3 || is_interruption(ending)) break;
  }
  return best;
}

}  // namespace btd::detail
