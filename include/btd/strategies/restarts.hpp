#pragma once

#include <mutex>
#include <utility>
#include <vector>

#include "btd/strategies/matching.hpp"
#include "btd/strategies/multiscale.hpp"

namespace btd::detail {

/// Fits a task from several starts and keeps the best. The first start is the task's own.
template <Real S>
class Restarts {
 public:
  /// `first` differs from the task at most in its start.
  static Solved<S> solve(Task<S> task, Task<S> first, int count, ModeSet continuous) {
    if (count < 1 || count > most) refuse("restarts is ", count, ", but must be from 1 to ", most);
    if (count == 1) return Multiscale<S>::solve(std::move(first), continuous);
    ThreadLedger::of_this_thread().expect_much_work();
    first.magnitude = task.measure();
    // Threads gain less within a small fit than by running several.
    const int threads = Threads(task.options.threads).limit();
    const bool side_by_side =
        threads > 1 && task.data.size() <= 2'000'000 && task.data.slab.team == nullptr;
    if (!side_by_side && !task.compressed) task.compressed = std::make_shared<CompressedData<S>>();
    first.compressed = task.compressed = side_by_side ? nullptr : task.compressed;

    Restarts all(count);
    for_each_tile({count, 1, 1, side_by_side ? threads : 1},
                  [&](int /*part*/, Index k, Index /*one*/) {
                    Task<S> run = k == 0 ? first : task.started_afresh(k);
                    if (side_by_side) run.options.threads = 1;
                    all.run(k, std::move(run), continuous);
                  });
    all.best_->summary().threads = threads;
    return all.conclude();
  }

 private:
  static constexpr int most = 10'000;

  struct Ending {
    double relative_error = 0;
    std::vector<Given> factors;  ///< Empty if the start never ran.
  };

  explicit Restarts(int count) : endings_(static_cast<std::size_t>(count)) {}

  /// Starts that end alike but for rounding tie, and the earliest wins.
  static float rounded_score(const Solver<S>& solver) {
    return std::abs(solver.score()) > 1e-24 ? static_cast<float>(solver.score()) : 0;
  }

  void run(Index k, Task<S> task, ModeSet continuous) {
    if (const std::scoped_lock lock(mutex_); interruption_) return;
    if (task.options.callback) {
      task.options.callback = [this, callback = task.options.callback](const Progress& progress) {
        const std::scoped_lock lock(mutex_);
        return callback(progress);
      };
    }
    Solved<S> solver = Multiscale<S>::solve(std::move(task), continuous);
    Ending ending{solver->summary().relative_error, solver->as_start(true)};

    const std::scoped_lock lock(mutex_);
    if (is_interruption(solver->summary().stop_reason))
      interruption_ = solver->summary().stop_reason;
    if (!best_ ||
        std::pair(rounded_score(*solver), k) < std::pair(rounded_score(*best_), best_index_)) {
      best_ = std::move(solver);
      best_index_ = k;
    }
    at(endings_, k) = std::move(ending);
  }

  Solved<S> conclude() {
    Summary& summary = best_->summary();
    summary.stop_reason = interruption_.value_or(summary.stop_reason);
    SharedFactor shared;
    for (int f = 0; f < best_->workspace().size(); ++f) {
      const FactorLayout& layout = best_->workspace().layout(f);
      if (layout.slab.team != nullptr) shared = {layout.slab.team, layout.id};
    }
    for (const Ending& ending : endings_) {
      if (ending.factors.empty()) continue;
      summary.starts.push_back(
          {ending.relative_error,
           compare_factors(at(endings_, best_index_).factors, ending.factors, shared).match_score});
    }
    return std::move(best_);
  }

  std::mutex mutex_;
  std::vector<Ending> endings_;
  Solved<S> best_;
  Index best_index_ = 0;
  std::optional<StopReason> interruption_;
};

}  // namespace btd::detail
