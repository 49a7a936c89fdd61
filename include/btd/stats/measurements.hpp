#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "btd/stats/progress.hpp"
#include "btd/update/workspace.hpp"

namespace btd::detail {

/// Progress, read off a workspace.
template <Real S>
class Measurements final : public Progress {
 public:
  explicit Measurements(Workspace<S>& workspace) : workspace_(&workspace) {}

  [[nodiscard]] double gradient_norm() const override {
    return over_free_factors([&](int f, MatrixRef<S> descent) { return norm(f, descent); });
  }

  /// By Moreau's decomposition this distance is |P(X - t grad) - X| / t as t goes to 0, so any
  /// projection gives it. t balances the curvature of the set against rounding.
  [[nodiscard]] double normal_cone_distance() const override {
    return over_free_factors([&](int f, MatrixRef<S> descent) {
      const MatrixRef<S> X = workspace_->free_part(f);
      const double slope = norm(f, descent);
      if (slope == 0) return 0.0;
      const double size = norm(f, X);
      const double t = std::sqrt(std::numeric_limits<S>::epsilon()) * (size > 0 ? size : 1) / slope;
      kernels::combine(t, descent, 1, X);
      workspace_->project(f, descent);
      return distance(f, descent, X) / t;
    });
  }

  [[nodiscard]] double iterate_difference() const override {
    if (iteration == 0) return undefined;
    double largest = 0;
    for (int f = 0; f < workspace_->size(); ++f) {
      if (!workspace_->state(f).saved) continue;
      const MatrixRef<S> X = workspace_->matrix(f);
      const double moved = distance(f, workspace_->state(f).before.ref(), X);
      if (moved > 0) largest = std::max(largest, moved / norm(f, X));
    }
    return largest;
  }

  [[nodiscard]] double step_size(FactorId id) const override {
    const int f = workspace_->index_of(id);
    const MatrixRef<S> sizes = workspace_->state(f).step_sizes.ref();
    if (sizes.rows == 0) return undefined;
    return std::accumulate(sizes.data, sizes.data + sizes.rows, 0.0) /
           static_cast<double>(sizes.rows) / workspace_->curvature_unit(f);
  }

  [[nodiscard]] double lipschitz_constant(FactorId id) const override {
    const int f = workspace_->index_of(id);
    return workspace_->gram(f).curvature(Curvature::spectral_norm)(0, 0) *
           workspace_->curvature_unit(f);
  }

  [[nodiscard]] double factor_norm(FactorId id) const override {
    const int f = workspace_->index_of(id);
    return norm(f, workspace_->matrix(f)) * workspace_->state(f).unit;
  }

  [[nodiscard]] Array<double> factor(FactorId id) const override {
    const int f = workspace_->index_of(id);
    Array<double> values(workspace_->layout(f).shape);
    copy(workspace_->factors().tensor(f), values.view(), workspace_->state(f).unit);
    return values;
  }

 private:
  [[nodiscard]] double norm(int f, MatrixRef<const S> X) const {
    return std::sqrt(workspace_->layout(f).total(kernels::squared_norm<S>(X)));
  }

  [[nodiscard]] double distance(int f, MatrixRef<const S> X, MatrixRef<const S> Z) const {
    return std::sqrt(workspace_->layout(f).total(kernels::squared_distance<S>(X, Z)));
  }

  /// The root of the summed squares of `measure(f, -gradient)`.
  template <std::invocable<int, MatrixRef<S>> Measure>
  double over_free_factors(Measure measure) const {
    double total = 0;
    for (int f = 0; f < workspace_->size(); ++f) {
      const Index free = workspace_->free_components(f);
      if (free == 0) continue;
      const double unit = workspace_->curvature_unit(f) * workspace_->state(f).unit;
      total = std::hypot(total, unit * measure(f, workspace_->descent(f)));
    }
    return total;
  }

  Workspace<S>* workspace_;
};

}  // namespace btd::detail
