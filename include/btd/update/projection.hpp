#pragma once

#include <string>

#include "btd/update/step.hpp"

namespace btd {

/// Applies a constraint. After a gradient step with a size per component, it projects in that
/// step's metric: the Euclidean projection would settle on the wrong point.
template <Constraint C>
class Projection {
 public:
  explicit Projection(C constraint) : constraint_(std::move(constraint)) {}

  template <Real S>
  StepPlan bind(Workspace<S>& workspace, int factor) {
    const ConstraintTraits traits = workspace.require(factor, constraint_);
    ties_components_ = traits.coupled.contains(workspace.layout(factor).component_mode);
    return {.coupled = traits.coupled, .uses_gradient = false, .ends_feasible = true};
  }

  template <Real S>
  void prepare(Workspace<S>& workspace, int factor) {
    weighted_ = std::exchange(workspace.state(factor).uneven_step, false) && ties_components_;
  }

  template <Real S>
  void apply(const Tile<S>& tile) const {
    const TensorRef<S> x = tile.tensor();
    // One weight per component, repeated along the other modes by strides of zero.
    const Shape strides = Shape::filled(x.order(), 0).with(tile.layout->component_mode, 1);
    const S* const weights = weighted_ ? tile.state->step_sizes.ref().data : nullptr;
    detail::apply_weighted(constraint_, x, TensorRef<const S>(weights, x.shape(), strides));
  }

  [[nodiscard]] std::string name(FactorId factor) const {
    return detail::text("Projection(", factor, ", ", detail::name_of(constraint_), ")");
  }

 private:
  C constraint_;
  bool ties_components_ = false;
  bool weighted_ = false;
};

}  // namespace btd
