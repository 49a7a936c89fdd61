#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "btd/solve/given.hpp"
#include "btd/stats/statistic.hpp"

namespace btd {

/// The step that the default pipeline takes on each factor.
enum class StepRule : std::uint8_t {
  automatic,  ///< Minimize: the fastest.
  columns,    ///< ColumnDescent: one sweep of steps 1 / G[r,r].
  lipschitz,  ///< GradientDescent with 1/L, then Projection.
  diagonal,   ///< The same with DiagonalStep.
  spectral,   ///< The same with SpectralStep.
  constant,   ///< The same with ConstantStep(Options::step_size).
};

/// The order of the default pipeline's steps. The random ones are drawn anew each iteration.
enum class UpdateOrder : std::uint8_t {
  cyclic,
  random,     ///< All steps shuffled together.
  grouped,    ///< The factors shuffled, and each one's steps in order.
  recursive,  ///< The factors shuffled, and each one's steps too.
};

enum class Start : std::uint8_t {
  automatic,              ///< The one that suits the model and its constraints.
  random,                 ///< Uniform entries, scaled to the data.
  svd,                    ///< Each mode's leading singular vectors.
  successive_projection,  ///< The most extreme fibres of the data.
};

/// Whether a fit begins on a compressed copy of the data. It always ends on the true data.
enum class Compression : std::uint8_t { automatic, never, always };

struct Options {
  /// The fit has converged once the relative error falls by less than this share of itself per
  /// iteration, on average over the last ten. Unset, it is 1e-5; or 1e-10 if there is a target
  /// error or a stop rule, so that these are pursued while any progress is left.
  std::optional<double> tolerance = {};
  /// Stop once the true relative error is at most this.
  std::optional<double> target_error = {};
  /// Stop once any of these is met.
  std::vector<StopRule> stop = {};
  /// Unset, it is 5,000; or 100,000 if there is a target error or a stop rule.
  std::optional<int> max_iterations = {};
  double max_seconds = std::numeric_limits<double>::infinity();

  /// These shape the default pipeline, and have no effect on one built by hand.
  StepRule step = StepRule::automatic;
  std::optional<double> step_size = {};  ///< For StepRule::constant.
  bool momentum = true;
  double momentum_delta = 0.9999;
  UpdateOrder order = UpdateOrder::cyclic;
  /// The rescaling trick: first fit with the simplices relaxed to nonnegativity and a Rescale, and
  /// then finish on the simplices.
  bool rescale = false;

  Compression compression = Compression::automatic;
  Start start = Start::automatic;
  /// Factors to start from, and frozen ones.
  std::vector<Given> given = {};
  std::uint64_t seed = 0;
  /// 0 uses as many as OpenMP offers.
  int threads = 0;

  /// Columns to record beside iteration, stage, seconds, objective and relative_error.
  std::vector<Statistic> stats = {};
  /// Called at the start and after each iteration. Returning false ends the fit.
  std::function<bool(const Progress&)> callback = {};

  [[nodiscard]] bool has_goal() const { return target_error.has_value() || !stop.empty(); }
  [[nodiscard]] double tolerance_in_use() const {
    return tolerance.value_or(has_goal() ? 1e-10 : default_tolerance);
  }
  [[nodiscard]] int max_iterations_in_use() const {
    return max_iterations.value_or(has_goal() ? 100'000 : 5'000);
  }

  /// A study of a step, a statistic or a few iterations wants the true data throughout.
  [[nodiscard]] bool suits_compression() const {
    return compression != Compression::never && step == StepRule::automatic && stop.empty() &&
           stats.empty() && max_iterations_in_use() > 20;
  }

  /// For a fit that only prepares this one: it has the same statistics, but none of the goals.
  [[nodiscard]] Options for_preparation() const {
    Options plain{.max_seconds = max_seconds,
                  .compression = compression,
                  .start = start,
                  .given = given,
                  .seed = seed,
                  .threads = threads,
                  .stats = stats,
                  .callback = callback};
    for (const StopRule& rule : stop) plain.stats.push_back(rule.statistic);
    return plain;
  }

  static constexpr double default_tolerance = 1e-5;

  /// Throws InvalidArgument for a value out of range.
  void validate() const {
    const auto require_nonnegative = [](const char* field, double value) {
      if (!(value >= 0)) detail::refuse(field, " is ", value, ", but must be 0 or more");
    };
    require_nonnegative("tolerance", tolerance_in_use());
    require_nonnegative("target_error", target_error.value_or(0));
    require_nonnegative("max_iterations", max_iterations_in_use());
    require_nonnegative("max_seconds", max_seconds);
    require_nonnegative("threads", threads);
    if (step_size.has_value() != (step == StepRule::constant)) {
      detail::refuse("step_size and the constant step go together: give both or neither");
    }
  }
};

}  // namespace btd
