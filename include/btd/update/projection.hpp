#pragma once

#include <string>

#include "btd/update/step.hpp"

namespace btd {

/// Applies a constraint. After a gradient step with a size per component, it projects in that
/// step's metric.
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
    weighted_ = ties_components_ && workspace.state(factor).take_metric() != nullptr;
  }

  template <Real S>
  void apply(const Tile<S>& tile) const {
    detail::project_after_step(constraint_, *tile.layout, tile.X,
                               weighted_ ? tile.state->step_sizes.ref().data : nullptr);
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
