#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include "btd/demix/densities.hpp"
#include "btd/demix/detail.hpp"
#include "btd/kernels/multiply.hpp"
#include "btd/kernels/symmetric.hpp"

namespace btd::demix::detail {

/// The z with this share of a standard normal below it, by Newton's method from Shore's estimate.
inline double normal_quantile(double share) {
  const double tail = std::min(share, 1 - share);
  double z = std::copysign(5.5556 * (1 - std::pow(tail / (1 - tail), 0.1186)), share - 0.5);
  for (int step = 0; step < 2; ++step) {
    z -= (std::erfc(-z / std::numbers::sqrt2) / 2 - share) * std::sqrt(2 * std::numbers::pi) *
         std::exp(z * z / 2);
  }
  return z;
}

/// How likely each grain is under each source's densities. Results have a column for each grain.
class Likelihoods {
 public:
  /// Of the first `count` grains.
  Likelihoods(const Grains& grains, Index count, const DensityLayout& layout)
      : layout_(&layout),
        count_(count),
        flat_(static_cast<std::size_t>(layout.points()), 1 / static_cast<double>(layout.points())),
        remote_(static_cast<std::size_t>(count)) {
    points_.reserve(static_cast<std::size_t>(count * layout.features()));
    for (Index g = 0; g < count; ++g) {
      for (const FeatureGrid& grid : layout.grids) {
        const double x = grid.scaled(grains.values(g, std::ssize(points_) % layout.features()));
        if (grid.is_remote(x)) at(remote_, g) = 1;
        points_.push_back(locate(grid, x));
      }
    }
  }

  /// Whether the grain has some value, and none so far off the grids that nothing could explain it.
  [[nodiscard]] bool can_be_explained(Index grain) const {
    return at(remote_, grain) == 0 &&
           std::any_of(&point(grain, 0), &point(grain, 0) + layout_->features(),
                       [](const Point& at) { return at.first >= 0; });
  }

  /// What the grains themselves added to the densities, to be left out of their own likelihoods.
  struct OwnShares {
    const GrainKernels* kernels;
    const Matrix<double>* weights;  ///< Sources by grains.
    const Matrix<double>* totals;   ///< Views by sources.
  };

  /// The log of the product over the views of 0.999 B + 0.001 / K, relative to a flat density 1 /
  /// K.
  [[nodiscard]] Matrix<double> logs(const Array<double>& B, const OwnShares* own = nullptr) const {
    const Index rank = B.shape()[0];
    const auto cells = static_cast<double>(layout_->cells_per_view());
    const Index row = layout_->cells();
    Matrix<double> result = Matrix<double>::Zero(rank, count_);
    std::vector<double> products(static_cast<std::size_t>(rank), 1);
    for (Index g = 0; g < count_; ++g) {
      for (Index view = 0; view < layout_->views(); ++view) {
        const Stencil stencil = stencil_of(g, view);
        const double self = own != nullptr ? own_density(*own->kernels, g, view) : 0;
        for (Index r = 0; r < rank && stencil.observed; ++r) {
          double density = interpolate(stencil, B.data() + r * row + view * layout_->points());
          const double share = self > 0 && (*own->weights)(r, g) > 0
                                   ? (*own->weights)(r, g) / (*own->totals)(view, r)
                                   : 0;
          density = std::max(density - share * self, 0.0) / std::max(1 - share, 0.5);
          at(products, r) *= 0.999 * cells * density + 0.001;
        }
        if (view % 32 != 31 && view + 1 < layout_->views()) continue;
        for (Index r = 0; r < rank; ++r)
          result(r, g) += std::log(std::exchange(at(products, r), 1));
      }
    }
    return result;
  }

  /// Features that go together within a source would count twice in that product. This gives each
  /// source's correlations between the features' normal scores, from the grains' `weights` in it.
  /// Half of each comes from the mean over the sources, which steadies a small one.
  [[nodiscard]] std::vector<Matrix<double>> correlations(const Array<double>& B,
                                                         const Matrix<double>& weights) const {
    const Index size = layout_->features();
    std::vector<Matrix<double>> found;
    Matrix<double> pooled = Matrix<double>::Zero(size, size);
    for (Index r = 0; r < weights.rows(); ++r) {
      const MatrixRef<double> Z = normal_scores(B, r);
      for (Index g = 0; g < count_; ++g) {
        const double root = std::sqrt(weights(r, g));
        for (Index f = 0; f < size; ++f) Z(g, f) *= root;
      }
      Matrix<double>& C = found.emplace_back(size, size);
      kernels::multiply_transposed<double>({C.data(), size, size}, Z, Z);
      pooled += C;
    }
    to_correlations(pooled);
    for (Matrix<double>& C : found) {
      to_correlations(C);
      C = 0.475 * (C + pooled);
      C.diagonal().setOnes();
    }
    return found;
  }

  /// Adds the log of each source's Gaussian copula, -(z (inverse(C) - I) z' + logdet C) / 2.
  void add_copulas(const Array<double>& B, const std::vector<Matrix<double>>& correlations,
                   Matrix<double>& logs) const {
    const Index size = layout_->features();
    for (Index r = 0; r < std::ssize(correlations); ++r) {
      Matrix<double> excess = at(correlations, r);
      const double logdet = kernels::invert_gram({excess.data(), size, size}, 0);
      for (Index f = 0; f < size; ++f) excess(f, f) -= 1;
      const MatrixRef<const double> Z = normal_scores(B, r);
      const MatrixRef<double> products = scratch_matrix<double, Point>(count_, size);
      kernels::multiply(products, Z, {excess.data(), size, size});
      for (Index g = 0; g < count_; ++g) {
        double sum = logdet;
        for (Index f = 0; f < size; ++f) sum += products(g, f) * Z(g, f);
        logs(r, g) -= (is_complete(g) ? sum : partial_copula(at(correlations, r), Z, g)) / 2;
      }
    }
  }

 private:
  /// Between the points `first` and `first` + 1. A missing value has -1; one off the grid no
  /// weights.
  struct Point {
    Index first = -1;
    std::array<double, 2> weights = {};
  };

  struct Stencil {
    std::array<Band, 3> bands = {};
    bool observed = false;
  };

  static Point locate(const FeatureGrid& grid, double x) {
    if (std::isnan(x)) return {};
    const auto last = static_cast<double>(grid.points - 1);
    const double position = grid.position(std::clamp(x, grid.window.lower, grid.window.upper));
    const double inside = std::clamp(position, 0.0, last);
    const double below = std::min(std::floor(inside), last - 1);
    const double total = std::abs(position - inside) <= 0.51 ? 1 : 0;
    return {static_cast<Index>(below), {total * (1 - (inside - below)), total * (inside - below)}};
  }

  [[nodiscard]] const Point& point(Index grain, Index feature) const {
    return at(points_, grain * layout_->features() + feature);
  }

  [[nodiscard]] bool is_complete(Index grain) const {
    return std::all_of(&point(grain, 0), &point(grain, 0) + layout_->features(),
                       [](const Point& at) { return at.first >= 0; });
  }

  /// A joint density is averaged over a feature that is missing.
  [[nodiscard]] Stencil stencil_of(Index grain, Index view) const {
    Stencil stencil;
    for (Index d = 0; d < layout_->dimensions(); ++d) {
      const Point& at = point(grain, view + d);
      detail::at(stencil.bands, d) = at.first >= 0 ? Band{at.first, 2, at.weights.data()}
                                                   : Band{0, layout_->points(), flat_.data()};
      stencil.observed = stencil.observed || at.first >= 0;
    }
    return stencil;
  }

  [[nodiscard]] double interpolate(const Stencil& stencil, const double* cells) const {
    double sum = 0;
    for_each_run(std::span(stencil.bands).first(static_cast<std::size_t>(layout_->dimensions())),
                 layout_->points(), [&](Index offset, double weight, const Band& last) {
                   for (Index k = 0; k < last.count; ++k)
                     sum += weight * last.weights[k] * cells[offset + k];
                 });
    return sum;
  }

  [[nodiscard]] double own_density(const GrainKernels& kernels, Index grain, Index view) const {
    double product = 1;
    for (Index d = 0; d < layout_->dimensions(); ++d) {
      const Band band = kernels.band(grain, view + d);
      const Point& at = point(grain, view + d);
      const auto height = [&](Index k) {
        return k >= band.first && k < band.first + band.count ? band.weights[k - band.first] : 0;
      };
      product *= at.weights[0] * height(at.first) + at.weights[1] * height(at.first + 1);
    }
    return product;
  }

  /// Grains by features, for source r; 0 where a value is missing. It lasts until this thread's
  /// next call.
  [[nodiscard]] MatrixRef<double> normal_scores(const Array<double>& B, Index r) const {
    const MatrixRef<double> Z = scratch_matrix<double, Likelihoods>(count_, layout_->features());
    for (Index f = 0; f < Z.cols; ++f) {
      std::vector<double> scores = layout_->marginal(B, r, f);
      double below = 0;
      for (double& score : scores) {
        below += score;
        const double share = below - score / 2;
        score = std::abs(share - 0.5) < 0.495 ? normal_quantile(share)
                                              : std::copysign(2.5758, share - 0.5);
      }
      for (Index g = 0; g < count_; ++g) {
        const Point& at = point(g, f);
        Z(g, f) = at.first >= 0 ? at.weights[0] * detail::at(scores, at.first) +
                                      at.weights[1] * detail::at(scores, at.first + 1)
                                : 0;
      }
    }
    return Z;
  }

  /// The same sum, over the features that the grain has.
  [[nodiscard]] double partial_copula(const Matrix<double>& C, MatrixRef<const double> Z,
                                      Index grain) const {
    const MatrixRef<double> inverse = scratch_matrix<double, Stencil>(Z.cols, Z.cols);
    for (Index f = 0; f < Z.cols; ++f) {
      for (Index e = 0; e < Z.cols; ++e)
        inverse(e, f) =
            e == f || (point(grain, e).first >= 0 && point(grain, f).first >= 0) ? C(e, f) : 0;
    }
    double sum = kernels::invert_gram(inverse, 0);
    for (Index f = 0; f < Z.cols; ++f) {
      inverse(f, f) -= 1;
      for (Index e = 0; e < Z.cols; ++e) sum += Z(grain, e) * inverse(e, f) * Z(grain, f);
    }
    return sum;
  }

  static void to_correlations(Matrix<double>& C) {
    for (Index f = 0; f < C.rows(); ++f) {
      const double scale = C(f, f) > 0 ? 1 / std::sqrt(C(f, f)) : 0;
      C.row(f) *= scale;
      C.col(f) *= scale;
    }
  }

  const DensityLayout* layout_;
  Index count_;
  std::vector<double> flat_;
  std::vector<char> remote_;
  std::vector<Point> points_;
};

/// Turns log likelihoods into probabilities, under the prior 0.98 A + 0.02 / R for each grain's
/// sample.
inline void apply_priors(const Matrix<double>& A, std::span<const Index> samples,
                         Matrix<double>& logs) {
  const Index rank = logs.rows();
  for (Index g = 0; g < logs.cols(); ++g) {
    double* const column = &logs(0, g);
    const double best = *std::max_element(column, column + rank);
    double sum = 0;
    for (Index r = 0; r < rank; ++r) {
      sum += column[r] = (0.98 * A(at(samples, g), r) + 0.02 / static_cast<double>(rank)) *
                         std::exp(column[r] - best);
    }
    for (Index r = 0; r < rank; ++r) column[r] /= sum;
  }
}

}  // namespace btd::demix::detail
