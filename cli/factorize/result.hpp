#pragma once

#include <optional>
#include <vector>

#include "btd/core/team.hpp"
#include "btd/solve/summary.hpp"
#include "btd/stats/table.hpp"
#include "factor.hpp"

namespace btd::cli {

/// A fit of any model, in either precision.
struct FitResult {
  Shape ranks;
  std::vector<Factor> factors;
  Summary summary;
  StatsTable stats;
  Diagnostics diagnostics;
  std::optional<double> core_consistency = {};  ///< For CP.
  std::optional<Comparison> comparison = {};

  /// How many of the model's rows no observed entry bears on.
  Index unobserved = 0;

  /// Among several processes: what the first put into exchanges during the fit.
  detail::Traffic traffic = {};
  /// The data with the model's values in its gaps, if it has any and one process holds it all.
  std::optional<std::variant<Array<float>, Array<double>>> filled = {};
};

}  // namespace btd::cli
