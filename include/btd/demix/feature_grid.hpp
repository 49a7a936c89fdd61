#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "btd/demix/detail.hpp"
#include "btd/demix/grains.hpp"

namespace btd::demix {

/// The points at which one feature's densities are taken. All but `value_at` is on the feature's
/// scale: natural logs, if `log_scale`.
struct FeatureGrid {
  bool log_scale = false;
  double bandwidth = 1;
  double first = 0;
  double step = 1;
  Index points = 0;
  /// A density is reflected at these.
  Bounds bounds = {};
  /// A value beyond these counts as lying on them, so that a few do not stretch the grid.
  Bounds window = {};

  [[nodiscard]] double scaled(double value) const {
    if (!log_scale || std::isnan(value)) return value;
    return value > 0 ? std::log(value) : -std::numeric_limits<double>::infinity();
  }

  /// In steps from the first point.
  [[nodiscard]] double position(double x) const { return (x - first) / step; }

  /// The feature's own value at a position.
  [[nodiscard]] double value_at(double position) const {
    return log_scale ? std::exp(first + position * step) : first + position * step;
  }

  /// Whether x lies further from the grid than the grid is long.
  [[nodiscard]] bool is_remote(double x) const {
    const auto length = static_cast<double>(points);
    return position(x) < -length || position(x) > 2 * length;
  }
};

namespace detail {

/// By linear interpolation between sorted values.
inline double quantile(std::span<const double> sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   place - static_cast<double>(below));
}

/// 0.9 min(sd, IQR / 1.34) n^(-1/5), for at least two sorted values. An IQR of 0 is passed over.
inline double silverman_bandwidth(std::span<const double> sorted) {
  const auto n = static_cast<double>(sorted.size());
  const double mean = sorted.front() +
                      std::accumulate(sorted.begin(), sorted.end(), 0.0, [&](double sum, double x) {
                        return sum + (x - sorted.front());
                      }) / n;
  const double squares =
      std::accumulate(sorted.begin(), sorted.end(), 0.0,
                      [&](double sum, double x) { return sum + (x - mean) * (x - mean); });
  const double deviation = std::sqrt(squares / (n - 1));
  const double spread = (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / 1.34;
  return 0.9 * (spread > 0 ? std::min(deviation, spread) : deviation) * std::pow(n, -0.2);
}

/// Each group's values of a feature that are not missing, on the grid's scale and sorted.
inline std::vector<std::vector<double>> sorted_by_group(const Grains& grains, Index feature,
                                                        const FeatureGrid& grid) {
  std::vector<std::vector<double>> lists(static_cast<std::size_t>(grains.group_count()));
  for (Index g = 0; g < grains.size(); ++g) {
    if (!std::isnan(grains.values(g, feature)))
      at(lists, grains.group(g)).push_back(grid.scaled(grains.values(g, feature)));
  }
  for (std::vector<double>& list : lists) std::sort(list.begin(), list.end());
  return lists;
}

/// From percentile 2.5 to 97.5. That would leave nothing of two values, so they stay.
inline Bounds inner_range(std::span<const double> sorted) {
  return sorted.size() > 2 ? Bounds{quantile(sorted, 0.025), quantile(sorted, 0.975)} : Bounds{};
}

/// The median of the groups' bandwidths, each from its inner range, and the range of those values.
struct Spread {
  double bandwidth = 0;
  Bounds kept{std::numeric_limits<double>::infinity(), -std::numeric_limits<double>::infinity()};

  explicit Spread(const std::vector<std::vector<double>>& lists) {
    std::vector<double> bandwidths;
    for (const std::vector<double>& list : lists) {
      const Bounds range = inner_range(list);
      const std::span inner(std::lower_bound(list.begin(), list.end(), range.lower),
                            std::upper_bound(list.begin(), list.end(), range.upper));
      if (!inner.empty())
        kept = {std::min(kept.lower, inner.front()), std::max(kept.upper, inner.back())};
      if (inner.size() > 1 && inner.front() < inner.back())
        bandwidths.push_back(silverman_bandwidth(inner));
    }
    std::sort(bandwidths.begin(), bandwidths.end());
    if (!bandwidths.empty()) bandwidth = quantile(bandwidths, 0.5);
  }
};

/// The sd of the normal distribution whose windows of a tenth of the values have the same median
/// width. Unlike the sd, it does not grow with the gaps between narrow peaks. Ties can make it 0.
inline double local_spread(std::span<const double> sorted) {
  const std::size_t window = std::max<std::size_t>(sorted.size() / 10, 10);
  std::vector<double> widths;
  for (std::size_t k = window; k < sorted.size(); ++k)
    widths.push_back(sorted[k] - sorted[k - window]);
  if (widths.empty()) return 0;
  std::sort(widths.begin(), widths.end());
  return quantile(widths, 0.5) / 3 * static_cast<double>(sorted.size()) /
         static_cast<double>(window);
}

/// Whether positive values have a long upper tail that logs would shorten.
inline bool wants_logs(std::span<const double> sorted) {
  if (!(sorted.front() > 0)) return false;
  const double low = quantile(sorted, 0.025);
  const double middle = quantile(sorted, 0.5);
  const double high = quantile(sorted, 0.975);
  const double skew = (high + low - 2 * middle) / (high - low);
  return skew > 0.35 &&
         std::abs(std::log(high / middle * low / middle) / std::log(high / low)) < skew - 0.15;
}

inline void validate(const Feature& feature, const Grains& grains, Index column) {
  if (feature.bandwidth && !(*feature.bandwidth > 0 && std::isfinite(*feature.bandwidth))) {
    refuse("the bandwidth of ", feature.name, " is ", *feature.bandwidth, ", but must be positive");
  }
  const Bounds bounds = feature.bounds.value_or(Bounds{});
  if (!(bounds.lower < bounds.upper))
    refuse("the bounds of ", feature.name, " must rise, but are ", bounds.lower, " and ",
           bounds.upper);
  for (Index g = 0; g < grains.size(); ++g) {
    const double value = grains.values(g, column);
    if (value <= 0 && feature.log_scale.value_or(false)) {
      throw GrainError(g, text(feature.name, " is ", value, ", but a log scale needs it above 0"));
    }
    if (value < bounds.lower || value > bounds.upper) {
      throw GrainError(g, text(feature.name, " is ", value, ", outside its bounds of ",
                               bounds.lower, " to ", bounds.upper));
    }
  }
}

/// Whether a feature takes more than one value within some group, and so can have a density.
inline bool varies_within_groups(const Grains& grains, Index feature) {
  return Spread(sorted_by_group(grains, feature, {})).bandwidth > 0;
}

/// All that the data says of a grid, which leaves the number of points open.
struct GridPlan {
  FeatureGrid scale;
  Bounds extent;
  UnmixMethod method = UnmixMethod::refined;
  bool bandwidth_is_given = false;

  [[nodiscard]] FeatureGrid with_points(Index points) const {
    const bool published = method == UnmixMethod::paper;
    FeatureGrid grid = scale;
    grid.points = points;
    // The published points include both ends. The others are the middles of cells.
    grid.step =
        (extent.upper - extent.lower) / static_cast<double>(published ? points - 1 : points);
    grid.first = extent.lower + (published ? 0 : grid.step / 2);
    if (!published && !bandwidth_is_given)
      grid.bandwidth = std::max(grid.bandwidth, least_bandwidth * grid.step);
    return grid;
  }

  /// How many points it takes for the cells not to be too coarse for the bandwidth.
  [[nodiscard]] double points_needed() const {
    return least_bandwidth * (extent.upper - extent.lower) / scale.bandwidth;
  }

  static constexpr double least_bandwidth = 0.6;  ///< In steps.
};

/// For a grid that all the groups share. `dimensions` is that of the densities that it will serve.
inline GridPlan plan_grid(const Grains& grains, Index column, const Feature& feature,
                          UnmixMethod method, int dimensions = 1) {
  validate(feature, grains, column);
  std::vector<double> all;
  std::copy_if(&grains.values(0, column), &grains.values(0, column) + grains.size(),
               std::back_inserter(all), [](double x) { return !std::isnan(x); });
  if (all.empty()) refuse(feature.name, " has no values");
  std::sort(all.begin(), all.end());

  const bool published = method == UnmixMethod::paper;
  // A bandwidth given in the feature's own units must not turn into one of logs.
  FeatureGrid grid{
      .log_scale = feature.log_scale.value_or(!published && !feature.bandwidth && wants_logs(all))};
  const Bounds bounds =
      feature.bounds.value_or(!published && all.front() >= 0 ? Bounds{0} : Bounds{});
  grid.bounds = {grid.scaled(bounds.lower), grid.scaled(bounds.upper)};
  for (double& x : all) x = grid.scaled(x);

  const Spread spread(sorted_by_group(grains, column, grid));
  if (!feature.bandwidth && !(spread.bandwidth > 0))
    refuse(feature.name, " does not vary within any sample, so it has no density: leave it out");
  // The rule is for one peak, and a mixture has several. In d dimensions it goes as n^(-1/(d + 4)).
  const double group_size =
      static_cast<double>(all.size()) / static_cast<double>(grains.group_count());
  const double for_peaks = local_spread(all) * std::pow(group_size, -0.2);
  const double narrowed =
      std::min(0.8 * spread.bandwidth, for_peaks > 0 ? for_peaks : spread.bandwidth);
  const double h = grid.bandwidth =
      feature.bandwidth.value_or((published ? spread.bandwidth : narrowed) *
                                 std::pow(group_size, 0.2 - 1.0 / (dimensions + 4)));

  Bounds covered = spread.kept;
  if (!published) {
    // Each group's bulk stays inside, however small a share of all grains it is.
    const double reach = quantile(all, 0.995) - quantile(all, 0.005);
    covered = {std::clamp(covered.lower, quantile(all, 0.005) - reach / 2, quantile(all, 0.005)),
               std::clamp(covered.upper, quantile(all, 0.995), quantile(all, 0.995) + reach / 2)};
    grid.window = {covered.lower - 2 * h, covered.upper + 2 * h};
    covered = {std::max(all.front(), grid.window.lower), std::min(all.back(), grid.window.upper)};
  }
  return {grid,
          {std::max(covered.lower - 4 * h, grid.bounds.lower),
           std::min(covered.upper + 4 * h, grid.bounds.upper)},
          method,
          feature.bandwidth.has_value()};
}

}  // namespace detail

}  // namespace btd::demix
