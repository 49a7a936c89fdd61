#pragma once

#include <algorithm>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "btd/demix/detail.hpp"
#include "btd/demix/feature_grid.hpp"

namespace btd::demix::detail {

/// How far the values' cumulative distribution rises above a density's, and falls below it.
struct CumulativeGaps {
  double above = 0;
  double below = 0;

  /// `sorted` is on the grid's scale. Each point's mass is spread evenly over its cell.
  CumulativeGaps(std::span<const double> sorted, const FeatureGrid& grid,
                 std::span<const double> density) {
    if (sorted.empty()) above = below = std::numeric_limits<double>::quiet_NaN();
    std::vector<double> cumulative(density.size() + 1);
    std::partial_sum(density.begin(), density.end(), cumulative.begin() + 1);
    const auto n = static_cast<double>(sorted.size());
    const auto cells = static_cast<double>(density.size());
    for (std::size_t k = 0; k < sorted.size(); ++k) {
      const double model =
          quantile(cumulative, std::clamp((grid.position(sorted[k]) + 0.5) / cells, 0.0, 1.0));
      above = std::max(above, static_cast<double>(k + 1) / n - model);
      below = std::max(below, model - static_cast<double>(k) / n);
    }
  }

  [[nodiscard]] double kolmogorov_smirnov() const { return std::max(above, below); }
  [[nodiscard]] double kuiper() const { return above + below; }
};

}  // namespace btd::demix::detail
