#pragma once

#include <limits>
#include <string>

#include "btd/update/workspace.hpp"

namespace btd {

template <class T, class S>
concept StepSizeFor = Real<S> &&
                      requires(T& rule, Workspace<S>& workspace, int factor, MatrixRef<S> sizes) {
                        rule.choose(workspace, factor, sizes);
                      };

/// `choose(workspace, factor, sizes)` fills a column with a step size per free component.
/// Optional: `name()`, and `bind(workspace, factor)`.
template <class T>
concept StepSize = StepSizeFor<T, double> || StepSizeFor<T, float>;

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

}  // namespace btd
