#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "btd/constraints/any_constraint.hpp"
#include "btd/core/parallel.hpp"
#include "btd/objectives/factor_layout.hpp"

namespace btd {

/// What a step remembers of its factor from the last iteration. Rescaling keeps it consistent.
template <Real S>
struct History {
  detail::MatrixBuffer<S> value;
  detail::MatrixBuffer<double> curvature;  ///< One per free component.
  double t = 1;                            ///< Nesterov's sequence.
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
  /// The weight of each entry's magnitude in the objective, if the factor `shrinks`.
  detail::MatrixBuffer<S> thresholds;
  /// Where a fused run adds up X'X.
  detail::Sum gram_sum;
  /// The true factor is `unit` times the one being fitted.
  double unit = 1;
  bool saved = false;
  bool has_block = false;
  /// Its block is a Minimize, so it is not being studied step by step.
  bool minimized = false;
  bool feasible = true;
  /// It has an L1 penalty and may be negative, so a gradient step ends with a soft threshold.
  bool shrinks = false;
  /// A gradient step with unequal step sizes awaits a projection that ties the components.
  bool uneven_step = false;

  /// The step sizes that the next projection must weigh the components by, or null.
  const S* take_metric() {
    return std::exchange(uneven_step, false) ? step_sizes.ref().data : nullptr;
  }
};

/// A constraint that scales the components of one factor, while another takes their weight.
template <Real S>
struct Rescaling {
  FactorMode from;
  FactorMode to;
  AnyConstraint<S> constraint;
  std::uint64_t version = 0;  ///< Of `from`, when it last met the constraint.
};

namespace detail {

/// After a step with a size per component, the Euclidean projection would settle on the wrong
/// point. This one is in the step's metric, if `step_sizes` is not null.
template <Real S, ConstraintFor<S> C>
void project_after_step(const C& constraint, const FactorLayout& layout, MatrixRef<S> X,
                        const S* step_sizes) {
  const TensorRef<S> x = layout.tensor_of(X);
  // One weight per component, repeated along the other modes by strides of zero.
  const Shape strides = Shape::filled(x.order(), 0).with(layout.component_mode, 1);
  apply_weighted(constraint, x, TensorRef<const S>(step_sizes, x.shape(), strides));
}

}  // namespace detail

}  // namespace btd
