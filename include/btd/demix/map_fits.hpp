#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "btd/btd.hpp"
#include "btd/core/order_statistic.hpp"
#include "btd/demix/detail.hpp"
#include "btd/demix/expression.hpp"
#include "btd/demix/gene_maps.hpp"
#include "btd/demix/neighbours.hpp"

// The two ways to fit maps and gene profiles.

namespace btd::demix::detail {

inline Fit<Tucker1<float>> fit_nonnegative(const Array<float>& Y, const MapOptions& asked) {
  const Options options{.seed = asked.seed, .threads = asked.threads, .callback = asked.callback};
  return asked.rank
             ? factorize<Tucker1>(Y, *asked.rank, nonnegative, options)
             : factorize<Tucker1>(Y, RankSearch{.max_rank = asked.max_rank}, nonnegative, options);
}

/// Averaged counts are dense, so they exist for only so many locations at a time: the profiles are
/// fitted to a sample, and all locations are then projected on them.
class LocationFit {
 public:
  LocationFit(const Expression& expression, const Matrix<double>& positions,
              const MapOptions& options)
      : expression_(&expression),
        positions_(&positions),
        options_(&options),
        search_(positions, expression.occupied()),
        genes_(std::ssize(expression.genes())) {
    // A neighbourhood must stay small beside a region, or the regions would blur into one.
    const double room = static_cast<double>(expression.occupied().size()) / 100;
    neighbours_ = options.neighbours.value_or(
        std::lround(std::clamp(std::min(4000 / expression.typical_depth(), room), 1.0, 20.0)));
  }

  void run(GeneMaps& found) const {
    const std::vector<Index>& all = expression_->occupied();
    std::vector<Index> sample = all;
    const auto at_once = static_cast<std::size_t>(std::max<Index>(8'000'000 / genes_, 4000));
    if (all.size() > at_once) Random(options_->seed).shuffle(std::span(sample));
    sample.resize(std::min(all.size(), at_once));

    Array<float> Y = averaged(sample);
    const std::vector<float> baselines = lower_quartiles(Y);
    subtract(baselines, Y);
    Fit<Tucker1<float>> fit = fit_nonnegative(Y, *options_);
    Y = {};
    found.neighbours = neighbours_;
    found.summary = fit.summary;
    found.profiles = Eigen::Map<const Matrix<float>>(
        Array<float>(fit.model.core().view(), StorageOrder::row_major).data(), genes_,
        fit.model.rank());
    found.maps.setZero(positions_->rows(), fit.model.rank());
    if (all.size() == sample.size()) {
      place(fit.model.matrix(), all, found.maps);
      return;
    }

    double residual = 0;
    double size = 0;
    for (std::size_t first = 0; first < all.size(); first += at_once / 2) {
      const std::span some =
          std::span(all).subspan(first, std::min(at_once / 2, all.size() - first));
      Array<float> part = averaged(some);
      subtract(baselines, part);
      const auto projected =
          project(fit.model, part, nonnegative, {.tolerance = 1e-3, .threads = options_->threads});
      place(projected.model.matrix(), some, found.maps);
      residual += 2 * projected.summary.objective;
      size += kernels::squared_norm<float>({part.data(), part.size(), 1});
    }
    found.summary.objective = residual / 2;
    found.summary.relative_error = relative_size(residual, size);
  }

 private:
  /// Locations by genes.
  [[nodiscard]] Array<float> averaged(std::span<const Index> locations) const {
    Array<float> Y({std::ssize(locations), genes_}, StorageOrder::row_major);
    for_each_tile({std::ssize(locations), 256, 1,
                   Threads(options_->threads).for_work(Y.size() * neighbours_)},
                  [&](int /*part*/, Index first, Index count) {
                    std::vector<NeighbourSearch::Neighbour> near;
                    for (Index k = first; k < first + count; ++k) {
                      const Index location = at(locations, k);
                      search_.nearest((*positions_)(location, 0), (*positions_)(location, 1),
                                      neighbours_, near);
                      // Among others at the same place, a location still counts itself.
                      if (near.front().first == 0 &&
                          std::find(near.begin(), near.end(),
                                    NeighbourSearch::Neighbour{0, location}) == near.end())
                        near.front().second = location;
                      for (const auto& [distance, other] : near)
                        expression_->add_logs(other, 1 / static_cast<float>(near.size()),
                                              Y.data() + k * genes_);
                    }
                  });
    return Y;
  }

  /// What a gene shows nearly everywhere tells no regions apart, and would take a share of every
  /// component.
  [[nodiscard]] std::vector<float> lower_quartiles(const Array<float>& Y) const {
    std::vector<float> quartiles;
    std::vector<float> levels(static_cast<std::size_t>(Y.shape()[0]));
    for (Index gene = 0; gene < genes_; ++gene) {
      for (Index k = 0; k < std::ssize(levels); ++k) at(levels, k) = Y.data()[k * genes_ + gene];
      quartiles.push_back(order_statistic<float>(levels, 0.25));
    }
    return quartiles;
  }

  void subtract(const std::vector<float>& baselines, Array<float>& Y) const {
    for (float* row = Y.data(); row != Y.data() + Y.size(); row += genes_) {
      for (Index gene = 0; gene < genes_; ++gene)
        row[gene] = std::max(row[gene] - at(baselines, gene), 0.0F);
    }
  }

  static void place(const Matrix<float>& weights, std::span<const Index> locations,
                    Matrix<float>& maps) {
    for (Index k = 0; k < weights.rows(); ++k) maps.row(at(locations, k)) = weights.row(k);
  }

  const Expression* expression_;
  const Matrix<double>* positions_;
  const MapOptions* options_;
  NeighbourSearch search_;
  Index genes_;
  Index neighbours_;
};

/// Each gene's counts become a density on a grid, smoothed by a Gaussian of 0.7 steps.
class GridFit {
 public:
  GridFit(const Expression& expression, const Matrix<double>& positions, const MapOptions& options)
      : expression_(&expression),
        positions_(&positions),
        options_(&options),
        points_(options.points_in_use()),
        low_(positions.leftCols<2>().colwise().minCoeff()),
        high_(positions.leftCols<2>().colwise().maxCoeff()) {}

  void run(GeneMaps& found) const {
    Array<float> binned({std::ssize(expression_->genes()), points_, points_});
    const Index genes = binned.shape()[0];
    expression_->counts().for_each_entry([&](Index location, Index gene, float count) {
      for_each_corner(location, [&](Index cell, float weight) {
        binned.data()[cell * genes + gene] += weight * count;
      });
    });
    const Matrix<float> blur = Matrix<float>::NullaryExpr(points_, points_, [](Index i, Index j) {
      return std::abs(i - j) < 5 ? std::exp(-static_cast<float>((i - j) * (i - j))) : 0;
    });
    Array<float> densities = mode_product(mode_product(binned, 1, blur), 2, blur);
    enforce(scaled(rows, 1), densities);

    Fit<Tucker1<float>> fit = fit_nonnegative(densities, *options_);
    const Index rank = fit.model.rank();
    found.summary = fit.summary;
    found.profiles = fit.model.matrix();
    found.grid_maps = Array<float>(fit.model.core().view());
    found.maps.setZero(positions_->rows(), rank);
    for (const Index location : expression_->occupied()) {
      for_each_corner(location, [&](Index cell, float weight) {
        for (Index r = 0; r < rank; ++r)
          found.maps(location, r) += weight * found.grid_maps.data()[cell * rank + r];
      });
    }
  }

 private:
  /// The four grid points around a location, with their weights in a bilinear interpolation.
  template <class Visit>
  void for_each_corner(Index location, Visit visit) const {
    const auto along = [&](Index axis) {
      const double extent = high_(axis) - low_(axis);
      const double position = extent > 0 ? ((*positions_)(location, axis) - low_(axis)) / extent *
                                               static_cast<double>(points_ - 1)
                                         : 0;
      const Index below = std::min(static_cast<Index>(position), points_ - 2);
      return std::pair(below, static_cast<float>(position - static_cast<double>(below)));
    };
    const auto [i, x] = along(0);
    const auto [j, y] = along(1);
    for (Index corner = 0; corner < 4; ++corner)
      visit(i + corner % 2 + (j + corner / 2) * points_,
            (corner % 2 == 1 ? x : 1 - x) * (corner / 2 == 1 ? y : 1 - y));
  }

  const Expression* expression_;
  const Matrix<double>* positions_;
  const MapOptions* options_;
  Index points_;
  Eigen::RowVector2d low_;
  Eigen::RowVector2d high_;
};

}  // namespace btd::demix::detail
