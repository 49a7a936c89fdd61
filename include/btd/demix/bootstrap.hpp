#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "btd/demix/detail.hpp"
#include "btd/demix/estimator.hpp"

namespace btd::demix::detail {

/// Wilson's interval for a share p of n grains, widened by half a grain for being a count.
inline Bounds counting_interval(double p, double n, double z) {
  if (!(n > 0)) return {0, 1};
  const auto end = [&](double side) {
    const double q = std::clamp(p + side / (2 * n), 0.0, 1.0);
    return (q + z * z / (2 * n) + side * z * std::sqrt((q * (1 - q) + z * z / (4 * n)) / n)) /
           (1 + z * z / n);
  };
  return {p * n < 1 ? 0 : end(-1), (1 - p) * n < 1 ? 1 : end(1)};
}

/// The proportions of each replicate that ran.
inline std::vector<Matrix<double>> run_replicates(const Estimator& estimator,
                                                  const Estimator::Estimate& first,
                                                  const UnmixOptions& options) {
  std::vector<Matrix<double>> found(static_cast<std::size_t>(options.replicates));
  ThreadLedger::of_this_thread().expect_much_work();
  for_each_tile({options.replicates, 1, 1, Threads(options.threads).limit()},
                [&](int /*part*/, Index k, Index /*one*/) {
                  if (options.callback && !options.callback()) return;
                  at(found, k) = estimator.replicate(first, k);
                });
  std::erase_if(found, [](const Matrix<double>& proportions) { return proportions.size() == 0; });
  return found;
}

/// The percentile interval of the replicates, widened to that of counting the `assigned` grains. A
/// source that a sample missed by chance is in none of its replicates.
inline Bounds interval_of(std::vector<double> replicates, double estimate, double assigned,
                          double confidence) {
  std::sort(replicates.begin(), replicates.end());
  const Bounds counting =
      counting_interval(estimate, assigned, normal_quantile((1 + confidence) / 2));
  return {std::min(quantile(replicates, (1 - confidence) / 2), counting.lower),
          std::max(quantile(replicates, (1 + confidence) / 2), counting.upper)};
}

}  // namespace btd::demix::detail
