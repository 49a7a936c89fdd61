#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "btd/demix/detail.hpp"
#include "btd/demix/feature_grid.hpp"

namespace btd::demix {

/// The grids of all features, and how densities lie on them. A group's densities are a row of
/// cells: a density per feature, or one over all features together if they are `joint`. Each of
/// those is a `view` of the grains, and sums to 1.
struct DensityLayout {
  std::vector<FeatureGrid> grids;
  bool joint = false;

  [[nodiscard]] Index features() const { return std::ssize(grids); }
  [[nodiscard]] Index points() const { return grids.front().points; }
  [[nodiscard]] Index views() const { return joint ? 1 : features(); }
  [[nodiscard]] Index dimensions() const { return joint ? features() : 1; }
  [[nodiscard]] Index cells_per_view() const {
    return Shape::filled(static_cast<int>(dimensions()), points()).count();
  }
  [[nodiscard]] Index cells() const { return views() * cells_per_view(); }

  /// Zero densities: groups x features x points, or groups x points x points ..., in row-major
  /// order.
  [[nodiscard]] Array<double> zeros(Index groups) const {
    const Shape shape = joint ? Shape::filled(static_cast<int>(features()) + 1, points())
                              : Shape{0, features(), points()};
    return Array<double>(shape.with(0, groups), StorageOrder::row_major);
  }

  /// One feature's density within a group's.
  [[nodiscard]] std::vector<double> marginal(const Array<double>& densities, Index group,
                                             Index feature) const {
    const double* const row = densities.data() + group * cells();
    if (!joint) return {row + feature * points(), row + (feature + 1) * points()};
    std::vector<double> sums(static_cast<std::size_t>(points()));
    const Index stride = densities.view().strides()[static_cast<int>(feature) + 1];
    for (Index k = 0; k < cells(); k += stride)
      detail::at(sums, k / stride % points()) += std::reduce(row + k, row + k + stride);
    return sums;
  }
};

namespace detail {

/// Weights on consecutive points of one grid.
struct Band {
  Index first = 0;
  Index count = 0;
  const double* weights = nullptr;
};

/// Calls `visit(offset, weight, last)` for each run of cells in the outer product of a view's
/// bands. The run has the weights of the `last` band, times `weight`.
template <class Visit>
void for_each_run(std::span<const Band> bands, Index points, Visit visit) {
  if (bands.size() == 1) return visit(bands[0].first, 1.0, bands[0]);
  constexpr double one = 1;
  const Band outer = bands.size() == 3 ? bands[0] : Band{0, 1, &one};
  const Band& middle = bands[bands.size() - 2];
  for (Index i = 0; i < outer.count; ++i) {
    for (Index j = 0; j < middle.count; ++j) {
      visit(((outer.first + i) * points + middle.first + j) * points + bands.back().first,
            outer.weights[i] * middle.weights[j], bands.back());
    }
  }
}

/// Each grain's Gaussian on each grid, worked out once so that any weighting of the grains is
/// cheap.
class GrainKernels {
 public:
  /// The bandwidths are `sharpness` times the grids', and widened by the grains' uncertainties.
  GrainKernels(const Grains& grains, const DensityLayout& layout, UnmixMethod method,
               double sharpness = 1)
      : layout_(&layout), places_(static_cast<std::size_t>(grains.values.size())) {
    for (Index f = 0; f < layout.features(); ++f) {
      std::vector<Bounds> kept(static_cast<std::size_t>(grains.group_count()));
      if (method == UnmixMethod::paper) {
        const auto lists = sorted_by_group(grains, f, grid(f));
        std::transform(lists.begin(), lists.end(), kept.begin(),
                       [](const auto& list) { return inner_range(list); });
      }
      for (Index g = 0; g < grains.size(); ++g) {
        const double x = grid(f).scaled(grains.values(g, f));
        if (!at(kept, grains.group(g)).contains({x, x}) || grid(f).is_remote(x)) continue;
        const double error =
            grains.uncertainty(g, f) / (grid(f).log_scale ? grains.values(g, f) : 1);
        // Where a known error explains the spread between grains, smoothing need not add to it.
        const double width = std::max({sharpness * grid(f).bandwidth, error,
                                       method == UnmixMethod::paper ? 0 : 0.4 * grid(f).step});
        add_gaussian(g, f, std::clamp(x, grid(f).window.lower, grid(f).window.upper), width,
                     method);
      }
    }
  }

  [[nodiscard]] Band band(Index grain, Index feature) const {
    const Place& place = at(places_, grain * layout_->features() + feature);
    return {place.first, place.count, weights_.data() + place.offset};
  }

  /// Adds a multiple of the grain's Gaussians to a group's row of cells.
  void add(Index grain, double weight, double* row) const {
    std::array<Band, 3> bands;
    const auto dimensions = static_cast<std::size_t>(layout_->dimensions());
    for (Index view = 0; view < layout_->views(); ++view) {
      for (std::size_t d = 0; d < dimensions; ++d)
        bands[d] = band(grain, view + static_cast<Index>(d));
      for_each_run(std::span(bands).first(dimensions), layout_->points(),
                   [&](Index offset, double share, const Band& last) {
                     double* const cells = row + view * layout_->points() + offset;
                     for (Index k = 0; k < last.count; ++k)
                       cells[k] += weight * share * last.weights[k];
                   });
    }
  }

 private:
  struct Place {
    Index offset = 0;
    std::int32_t first = 0;
    std::int32_t count = 0;
  };

  [[nodiscard]] const FeatureGrid& grid(Index feature) const { return at(layout_->grids, feature); }

  void add_gaussian(Index grain, Index feature, double x, double width, UnmixMethod method) {
    const FeatureGrid& on = grid(feature);
    const double reach = (method == UnmixMethod::paper ? 7 : 4) * width / on.step + 0.5;
    const auto point = [&](double position) {
      return static_cast<std::int32_t>(std::clamp(position, 0.0, static_cast<double>(on.points)));
    };
    const std::int32_t first = point(std::ceil(on.position(x) - reach));
    const Place place{std::ssize(weights_), first, point(on.position(x) + reach + 1) - first};
    double sum = 0;
    for (Index k = first; k < first + place.count; ++k) {
      const auto height = [&](double centre) {
        const double z = (on.first + static_cast<double>(k) * on.step - centre) / width;
        return std::abs(z) < 38 ? std::exp(-z * z / 2) : 0;
      };
      sum += weights_.emplace_back(height(x) + height(2 * on.bounds.lower - x) +
                                   height(2 * on.bounds.upper - x));
    }
    if (!(sum > 0)) return;
    // The published densities are sampled, and only their sum is scaled.
    const double scale = method == UnmixMethod::paper ? on.step / width : 1 / sum;
    std::for_each(weights_.begin() + place.offset, weights_.end(),
                  [&](double& weight) { weight *= scale; });
    at(places_, grain * layout_->features() + feature) = place;
  }

  const DensityLayout* layout_;
  std::vector<Place> places_;
  std::vector<double> weights_;
};

/// Scales each view of each group to sum 1, and returns the sums: views by groups. An empty view
/// gets `filler` in every cell.
inline Matrix<double> normalize_views(const DensityLayout& layout, Array<double>& densities,
                                      double filler) {
  Matrix<double> sums(layout.views(), densities.shape()[0]);
  const Index cells = layout.cells_per_view();
  for (Index k = 0; k < sums.size(); ++k) {
    double* const view = densities.data() + k * cells;
    const double sum = sums(k) = std::reduce(view, view + cells);
    std::transform(view, view + cells, view,
                   [&](double mass) { return sum > 0 ? mass / sum : filler; });
  }
  return sums;
}

}  // namespace detail

}  // namespace btd::demix
