#pragma once

#include <vector>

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
};

}  // namespace btd::cli
