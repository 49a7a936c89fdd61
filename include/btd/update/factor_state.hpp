#pragma once

#include <vector>

#include "btd/constraints/any_constraint.hpp"
#include "btd/core/parallel.hpp"

namespace btd {

/// What a step remembers of its factor from the last iteration. Rescaling keeps it consistent.
template <Real S>
struct History {
  detail::MatrixBuffer<S> value;
  detail::MatrixBuffer<double> curvature;  ///< One per free component.
  bool known = false;
};

/// What the workspace keeps for each factor, beside its value.
template <Real S>
struct FactorState {
  std::vector<AnyConstraint<S>> constraints;
  std::vector<History<S>> histories;
  /// The factor at the start of this iteration, if `saved`.
  detail::MatrixBuffer<S> before;
  /// The step size of each free component in the last gradient step.
  detail::MatrixBuffer<S> step_sizes;
  /// Where a fused run adds up X'X, and the other factor's M.
  detail::Sum gram_sum;
  detail::Sum product_sum;
  /// The true factor is `unit` times the one being fitted.
  double unit = 1;
  bool saved = false;
  bool has_block = false;
  bool feasible = true;
  /// A gradient step with unequal step sizes awaits its projection.
  bool uneven_step = false;
};

}  // namespace btd
