#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include "btd/update/workspace.hpp"

namespace btd {

template <class T, class S>
concept StepSizeFor =
    Real<S> && requires(T& rule, Workspace<S>& workspace, int factor, MatrixRef<S> sizes) {
      rule.choose(workspace, factor, sizes);
    };

/// `choose(workspace, factor, sizes)` fills a column with a step size per free component.
/// Optional: `name()`, and `bind(workspace, factor)`.
template <class T>
concept StepSize = StepSizeFor<T, detail::ScalarIf<StepSizeFor<T, float>>>;

namespace detail {

/// 1 / L. Where L is zero the objective does not depend on the component, which then stays put.
template <Real S>
S step_for(double L) {
  return L >= static_cast<double>(std::numeric_limits<S>::min()) ? static_cast<S>(1 / L) : S{0};
}

template <Real S>
void inverse_curvature(Gram<S>& G, Curvature kind, MatrixRef<S> sizes) {
  const MatrixRef<const double> L = G.curvature(kind);
  for (Index r = 0; r < sizes.rows; ++r) sizes(r, 0) = step_for<S>(L(r, 0));
}

}  // namespace detail

/// 1 / L, with L = |G|_2.
struct LipschitzStep {
  template <Real S>
  static void choose(Workspace<S>& workspace, int factor, MatrixRef<S> sizes) {
    detail::inverse_curvature(workspace.gram(factor), Curvature::spectral_norm, sizes);
  }
  static std::string name() { return "LipschitzStep"; }
};

/// The talk's matrix form: 1 / L[r] for column r, all columns at once. L[r] = sum_s |G[r,s]| is a
/// diagonal that dominates G, so the step descends at any rank.
struct DiagonalStep {
  template <Real S>
  static void choose(Workspace<S>& workspace, int factor, MatrixRef<S> sizes) {
    detail::inverse_curvature(workspace.gram(factor), Curvature::row_sums, sizes);
  }
  static std::string name() { return "DiagonalStep"; }
};

/// A fixed size, in the units of the data. It descends only while it is below 2 / L.
class ConstantStep {
 public:
  explicit ConstantStep(double size) : size_(size) {
    if (!(size > 0 && std::isfinite(size))) {
      detail::refuse("a constant step's size is ", size, ", but must be positive and finite");
    }
  }

  template <Real S>
  void choose(Workspace<S>& workspace, int factor, MatrixRef<S> sizes) const {
    detail::fill(sizes, static_cast<S>(size_ * workspace.curvature_unit(factor)));
  }
  [[nodiscard]] std::string name() const { return detail::text("ConstantStep(", size_, ")"); }

 private:
  double size_;
};

/// Barzilai and Borwein's <s G, s> / <s G, s G> for the factor's last move s, kept between 1/L and
/// `longest` / L. If the objective rises, the solver repeats the iteration with 1/L.
class SpectralStep {
 public:
  explicit SpectralStep(double longest = 100) : longest_(longest) {
    if (!(longest >= 1)) detail::refuse("longest is ", longest, ", but must be at least 1");
  }

  template <Real S>
  void bind(Workspace<S>& workspace, int factor) {
    history_ = workspace.add_history(factor);
  }

  template <Real S>
  void choose(Workspace<S>& workspace, int factor, MatrixRef<S> sizes) const {
    History<S>& history = detail::at(workspace.state(factor).histories, history_);
    const MatrixRef<const S> X = workspace.free_part(factor);
    const MatrixRef<S> s = history.value.ref().middle_cols(workspace.frozen(factor), X.cols);
    Gram<S>& G = workspace.gram(factor);
    const double L = G.curvature(Curvature::spectral_norm)(0, 0);
    double stretch = 1;
    if (std::exchange(history.known, true)) {
      kernels::add_multiple(s, -1, X);
      const MatrixRef<S> sG = detail::scratch_matrix<S, SpectralStep>(X.rows, X.cols);
      detail::fill(sG, 0);
      G.add_product(sG, s, detail::step_for<S>(L));
      const double along = workspace.layout(factor).total(kernels::inner_product<S>(sG, s));
      const double ratio = along / workspace.layout(factor).total(kernels::squared_norm<S>(sG));
      if (ratio > 1) stretch = std::min(ratio, longest_);
      workspace.speculate();
    }
    detail::assign(s, X);
    detail::fill(sizes, detail::step_for<S>(L / stretch));
  }
  static std::string name() { return "SpectralStep"; }

 private:
  double longest_;
  Index history_ = 0;
};

}  // namespace btd
