#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "btd/models/ranks.hpp"
#include "btd/solve/constraints.hpp"
#include "btd/solve/descent.hpp"
#include "btd/solve/monitor.hpp"
#include "btd/solve/units.hpp"
#include "btd/strategies/compression.hpp"
#include "btd/update/any_update.hpp"
#include "btd/update/objective_terms.hpp"

namespace btd::detail {

template <Real S>
class Solver;
template <Real S>
using Solved = std::unique_ptr<Solver<S>>;

/// All that a fit is asked for, whatever the model. A strategy runs variations of the user's task.
template <Real S>
struct Task {
  std::unique_ptr<Subproblems<S>> (*subproblems)(const DataRef<S>&, const Ranks&);
  DataRef<S> data;
  Ranks ranks;
  Options options;
  Stopwatch stopwatch;
  Constraints<S> constraints = {};
  /// A pipeline built by hand, which takes the place of the constraints.
  std::optional<AnyUpdate<S>> update = {};
  /// Values that the user gave tell the components apart.
  bool keeps_order = !options.given.empty();

  /// What fits of the same data can share.
  std::optional<Magnitude> magnitude = {};
  std::shared_ptr<CompressedData<S>> compressed = {};
  /// A trial only has to compare with others, so it may end on compressed data.
  bool is_trial = false;

  /// Null for least squares on a dense tensor. Sparse `data` gives only the shape.
  std::shared_ptr<const ObjectiveTerms<S>> terms = {};
  bool avoids_extremes = false;
  /// Scales the fading penalty of a fit with gaps.
  double guidance = 1;
  /// If set, the first may give a fit to start from, and the second a better one than it is given.
  /// As pointers, they are compiled only in a program that needs them.
  Solved<S> (*first_fit)(const Task&) = nullptr;
  Solved<S> (*retry)(Solved<S>) = nullptr;

  /// If set, this gives each fit what saves and resumes it, once the fit has its start.
  std::function<std::unique_ptr<Resumption<S>>(Solver<S>&)> resumption = {};

  [[nodiscard]] bool is_sparse() const { return terms && terms->sparse; }
  [[nodiscard]] bool has_loss() const { return terms && terms->loss; }

  [[nodiscard]] std::unique_ptr<Subproblems<S>> model() const {
    std::unique_ptr<Subproblems<S>> dense = subproblems(data, ranks);
    if (dense->structure().factor_of_mode.empty() && (data.decoder || data.slab.team != nullptr)) {
      refuse("a model of your own needs all of its data in memory, as float or double");
    }
    if (terms && dense->structure().factor_of_mode.empty() && (terms->sparse || terms->loss)) {
      refuse(
          "a model of your own is fitted by least squares, to dense data with no missing entries "
          "or weights");
    }
    return is_sparse() ? terms->sparsify(std::move(dense), *terms->sparse) : std::move(dense);
  }

  /// Checks the data's entries, once for all variations.
  Magnitude measure() {
    if (!magnitude) magnitude = Magnitude::of(data, Threads(options.threads));
    return *magnitude;
  }

  /// Call before a task's first pass over the data. Starting threads is soon repaid on a large one.
  void wake_threads() const {
    if (data.size() >= (has_loss() ? 100'000 : 3'000'000) / ranks.values()[0])
      ThreadLedger::of_this_thread().expect_much_work();
  }

  /// The same fit from a random start, which differs with the `number`. Starts that read the data
  /// would all be alike, and so would starts that the user gave.
  [[nodiscard]] Task started_afresh(Index number) const {
    Task other = *this;
    other.options.seed = Random(options.seed).bits() + static_cast<std::uint64_t>(number);
    other.options.start = Start::random;
    // At full strength, it leads every start to the same minimum.
    other.guidance = std::pow(0.01, Random(other.options.seed).uniform());
    std::erase_if(other.options.given, [](const Given& given) { return !given.frozen; });
    return other;
  }

  /// A quick fit at other ranks, from as much of the given values as they hold. Each `number` has
  /// another start.
  [[nodiscard]] Task trial_at(const Ranks& trial_ranks, std::uint64_t number) const {
    Task trial = *this;
    trial.ranks = trial_ranks;
    trial.is_trial = trial.keeps_order = true;
    trial.options = options.for_preparation();
    trial.options.tolerance = 3e-4;
    trial.options.target_error = 1e-4;
    trial.options.max_iterations = 1000;
    trial.options.stats.clear();
    trial.options.seed += number;
    for (Given& given : trial.options.given) {
      const Index count = std::min(trial_ranks.values()[0], given.components());
      given.values = Array<double>(given.values.view().slice(given.component_mode(), 0, count));
    }
    return trial;
  }
};

}  // namespace btd::detail
