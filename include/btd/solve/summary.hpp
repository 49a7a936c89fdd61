#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "btd/core/factor_id.hpp"
#include "btd/solve/evidence.hpp"

namespace btd {

enum class StopReason : std::uint8_t {
  converged,        ///< The error stopped falling.
  target_reached,   ///< Options::target_error.
  stop_rule,        ///< One of Options::stop.
  iteration_limit,  ///< Options::max_iterations.
  time_limit,       ///< Options::max_seconds.
  cancelled,        ///< The callback returned false.
  diverged,         ///< A step that was too long made the objective grow or overflow.
};

constexpr std::string_view name(StopReason reason) {
  switch (reason) {
    case StopReason::converged:
      return "converged";
    case StopReason::target_reached:
      return "target_reached";
    case StopReason::stop_rule:
      return "stop_rule";
    case StopReason::iteration_limit:
      return "iteration_limit";
    case StopReason::time_limit:
      return "time_limit";
    case StopReason::cancelled:
      return "cancelled";
    case StopReason::diverged:
      break;
  }
  return "diverged";
}

/// Whether nothing more may be started.
constexpr bool is_interruption(StopReason reason) {
  return reason == StopReason::cancelled || reason == StopReason::time_limit;
}

inline std::ostream& operator<<(std::ostream& out, StopReason reason) {
  return out << name(reason);
}

/// How a fit went. Whatever the stop reason, the factors are the best feasible ones seen.
struct Summary {
  StopReason stop_reason = StopReason::converged;
  int iterations = 0;
  /// Iterations that raised the objective and were repeated without momentum.
  int repeated_iterations = 0;
  /// For the factors returned: |model - Y| / |Y| over the observed entries, and the loss plus the
  /// penalties, by default 1/2 |model - Y|^2.
  double relative_error = 0;
  double objective = 0;
  Index missing_entries = 0;
  /// The model is far larger in the gaps than the data is elsewhere, so its values there are
  /// suspect.
  bool runs_off_in_gaps = false;
  /// Further starts that were made for that reason. All else here is of the one that was kept.
  int retries = 0;
  /// The wall time of the whole call.
  double seconds = 0;
  /// The most threads that the fit could use.
  int threads = 1;
  /// Components that ended as zero. For Tucker, these are counted over all modes.
  int dead_components = 0;
  /// The constraint that each factor meets, by name. Empty for a pipeline built by hand.
  std::vector<std::pair<FactorId, std::string>> constraints = {};
  /// What each value in the statistics' `stage` column stands for.
  std::vector<std::string> stages = {};
  /// The pipeline of the last stage, as it prints.
  std::string update = {};
  /// If the rank was searched for: one curve, or for Tucker one for each mode.
  std::vector<RankEvidence> rank_evidence = {};
  /// If there were several starts, how each ended.
  std::vector<StartOutcome> starts = {};

  friend std::ostream& operator<<(std::ostream& out, const Summary& summary) {
    out << "stop reason     " << summary.stop_reason << "\niterations      " << summary.iterations
        << "\nrelative error  " << summary.relative_error << "\nobjective       "
        << summary.objective << "\nseconds         " << summary.seconds << '\n';
    if (summary.dead_components > 0) out << "dead components " << summary.dead_components << '\n';
    for (const RankEvidence& evidence : summary.rank_evidence) {
      out << "rank            " << evidence.rank << (evidence.clear ? "\n" : " (no clear knee)\n");
    }
    return out;
  }
};

}  // namespace btd
