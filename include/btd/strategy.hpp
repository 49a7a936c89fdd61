#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "btd/factorize.hpp"
#include "btd/strategies/rank_search.hpp"
#include "btd/strategies/restarts.hpp"
#include "btd/strategies/resumption.hpp"

namespace btd {

namespace detail {

/// A callback that has ended one of a strategy's fits ends the rest as well.
inline Options with_lasting_cancellation(Options options) {
  if (!options.callback) return options;
  options.callback = [callback = options.callback,
                      goes_on = std::make_shared<bool>(true)](const Progress& progress) {
    return *goes_on = *goes_on && callback(progress);
  };
  return options;
}

/// `first` differs from the task at most in its start.
template <Real S>
Solved<S> solve_by(const Strategy& strategy, Task<S> task, Task<S> first) {
  return Restarts<S>::solve(std::move(task), std::move(first), strategy.restarts,
                            strategy.continuous_modes);
}

template <Real S>
Solved<S> solve_at_found_ranks(const RankSearch& search, const Strategy& strategy, Task<S> task) {
  RankFinder<S> finder(task, search);
  std::vector<RankEvidence> evidence = finder.find();
  Task<S> warm = task;
  if (std::vector<Given> start = finder.take_start();
      !start.empty() && strategy.continuous_modes.empty()) {
    warm.options.given = std::move(start);
    warm.options.start = Start::random;
  }
  Solved<S> solver = solve_by(strategy, std::move(task), std::move(warm));
  solver->summary().rank_evidence = std::move(evidence);
  return solver;
}

}  // namespace detail

/// `factorize`, by multiscale, from several starts, or with checkpoints.
template <template <class, int> class Kind, Input Data, Method<InputScalar<Data>> How>
  requires Model<ModelFor<Kind, Data>>
Fit<ModelFor<Kind, Data>> factorize(const Data& Y, const Ranks& ranks, const How& how,
                                    const Options& options, const Strategy& strategy) {
  using S = InputScalar<Data>;
  const auto solve = [&](detail::Task<S> stated) {
    const detail::Task<S> task = detail::with_checkpoints(std::move(stated), strategy);
    return detail::solve_by(strategy, task, task);
  };
  return detail::fit_by<ModelFor<Kind, Data>>(solve, Y, ranks, how,
                                              detail::with_lasting_cancellation(options));
}

/// `factorize`, at the ranks where the error curve bends most. The summary holds the curves.
template <template <class, int> class Kind, Input Data, std::same_as<RankSearch> Search,
          Method<InputScalar<Data>> How = Interval>
  requires Model<ModelFor<Kind, Data>>
Fit<ModelFor<Kind, Data>> factorize(const Data& Y, const Search& search,
                                    const How& how = unconstrained, const Options& options = {},
                                    const Strategy& strategy = {}) {
  using S = InputScalar<Data>;
  const auto solve = [&](detail::Task<S> task) {
    return detail::solve_at_found_ranks(search, strategy,
                                        detail::with_checkpoints(std::move(task), strategy));
  };
  return detail::fit_by<ModelFor<Kind, Data>>(solve, Y, 1, how,
                                              detail::with_lasting_cancellation(options));
}

}  // namespace btd
