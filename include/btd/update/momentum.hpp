#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "btd/update/step.hpp"

namespace btd {
namespace detail {

/// (X, previous) <- (X + omega (X - previous), X), with a weight `omega_of(r)` for each column.
template <Real S, std::invocable<Index> Weight>
void extrapolate(MatrixRef<S> X, MatrixRef<S> previous, Weight omega_of) {
  for (Index r = 0; r < X.cols; ++r) {
    const auto omega = static_cast<S>(omega_of(r));
    if (omega == 0) {
      assign(previous.col(r), X.col(r));
    } else {
      kernels::dispatch(kernels::Extrapolate<S>{&X(0, r), &previous(0, r), X.rows, omega});
    }
  }
}

}  // namespace detail

/// Moves a factor further in its direction of travel: X <- X + omega (X - X_previous), with
/// omega[r] = min(omega_hat, delta sqrt(L_previous[r] / L[r])) and omega_hat from Nesterov's
/// sequence. If the objective rises, the solver repeats the iteration without it (Xu and Yin).
class Momentum {
 public:
  /// `curvature` should be the bound that the block's gradient step uses.
  explicit Momentum(double delta = 0.9999, Curvature curvature = Curvature::spectral_norm)
      : delta_(delta), curvature_(curvature) {
    if (!(delta >= 0 && delta < 1)) {
      detail::refuse("momentum's delta is ", delta, ", but must be at least 0 and below 1");
    }
  }

  template <Real S>
  StepPlan bind(Workspace<S>& workspace, int factor) {
    history_ = workspace.add_history(factor);
    omega_.resize(static_cast<std::size_t>(workspace.free_components(factor)));
    return {.coupled = {}, .uses_gradient = false, .cost = 0};
  }

  template <Real S>
  void prepare(Workspace<S>& workspace, int factor) {
    History<S>& history = detail::at(workspace.state(factor).histories, history_);
    const bool moving = std::exchange(history.known, true);
    // t <- (1 + sqrt(1 + 4 t^2)) / 2, and omega_hat = (t_previous - 1) / t.
    // Starting from t = 2 spares the idle iteration that t = 1 would give.
    const double previous = history.t;
    history.t = moving ? (1 + std::sqrt(1 + 4 * previous * previous)) / 2 : 2;
    const double omega_hat = moving ? (previous - 1) / history.t : 0;
    const MatrixRef<const double> L = workspace.gram(factor).curvature(curvature_);
    for (Index r = 0; r < L.rows; ++r) {
      const double before = std::exchange(history.curvature.ref()(r, 0), L(r, 0));
      const bool usable = omega_hat > 0 && L(r, 0) > 0;
      detail::at(omega_, r) =
          usable ? std::min(omega_hat, delta_ * std::sqrt(before / L(r, 0))) : 0;
    }
    if (omega_hat > 0) workspace.speculate();
    least_ratio_ = workspace.local_model() != nullptr ? workspace.local_model()->least_ratio() : 0;
  }

  template <Real S>
  void apply(const Tile<S>& tile) const {
    const MatrixRef<S> previous =
        tile.part_of(detail::at(tile.state->histories, history_).value.ref());
    detail::extrapolate(tile.X, previous, [&](Index r) { return detail::at(omega_, r); });
    for (Index r = 0; r < tile.X.cols && least_ratio_ > 0; ++r) {
      for (Index i = 0; i < tile.X.rows; ++i)
        tile.X(i, r) = std::max(tile.X(i, r), static_cast<S>(least_ratio_) * previous(i, r));
    }
  }

  [[nodiscard]] std::string name(FactorId factor) const {
    return detail::text("Momentum(", factor, ", delta ", delta_, ")");
  }

 private:
  double delta_;
  Curvature curvature_;
  Index history_ = 0;

  double least_ratio_ = 0;
  std::vector<double> omega_;
};

}  // namespace btd
