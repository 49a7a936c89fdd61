#pragma once

#include <utility>

#include "btd/strategies/solver.hpp"

namespace btd::detail {

/// Under a loss, CP and Tucker spend most iterations on getting to where least squares leads, at a
/// small part of the cost. Null if that would not pay, or if the fit is poor, as on sparse counts,
/// where it is no guide to the weak components.
template <Real S>
Solved<S> least_squares_start(const Task<S>& task) {
  const Index entries = task.data.whole_size();
  if (!task.has_loss() || task.is_sparse() || task.update ||
      task.options.step != StepRule::automatic || entries < 200'000 ||
      2 * task.terms->missing >= entries)
    return nullptr;
  Task<S> plain = task.trial_at(task.ranks, 0);
  plain.terms = nullptr;
  plain.resumption = nullptr;
  plain.options.callback = nullptr;
  plain.options.max_seconds = Options().max_seconds;
  plain.options.tolerance = 1e-4;
  plain.options.max_iterations = 200;
  Solved<S> squares = solve(std::move(plain));
  const double gaps = static_cast<double>(task.terms->missing) / static_cast<double>(entries);
  if (squares->misfit() > 0.04 + gaps) return nullptr;
  return squares;
}

}  // namespace btd::detail
