#pragma once

#include <vector>

#include "btd/solve/constraints.hpp"
#include "btd/solve/options.hpp"
#include "btd/update/any_update.hpp"
#include "btd/update/column_descent.hpp"
#include "btd/update/projection.hpp"

namespace btd::detail {

/// Builds the pipeline that `factorize` runs for a constraint on each factor.
template <Real S>
class DefaultUpdate {
 public:
  /// `extra` parts go at the end.
  [[gnu::cold]] static AnyUpdate<S> build(const Workspace<S>& workspace,
                                          const std::vector<AnyConstraint<S>>& constraints,
                                          const Options& options,
                                          const std::vector<AnyUpdate<S>>& extra = {}) {
    const auto& structure = workspace.model().structure();
    std::vector<int> factors;
    for (int k = 0; k < workspace.size(); ++k) {
      const int f = (structure.first_factor() + k) % workspace.size();
      if (workspace.free_components(f) > 0) factors.push_back(f);
    }
    DefaultUpdate update(options);
    // The last block's momentum waits for the next iteration, so that each ends on a solved block.
    // A streamed factor has none: moving it would cost a second pass over the data.
    if (options.step == StepRule::automatic && options.momentum && factors.size() > 1 &&
        factors.back() != structure.streamed) {
      Steps steps;
      update.add_extrapolation(steps, at(constraints, factors.back()));
      update.add_block(workspace.layout(factors.back()).id, steps);
    }
    for (const int f : factors) {
      update.add_block(workspace.layout(f).id,
                       update.steps_for(at(constraints, f), f == factors.back()));
    }
    for (const AnyUpdate<S>& part : extra) update.parts_.push_back(part);
    return BlockedUpdate(std::move(update.parts_)).shuffled(options.order != UpdateOrder::cyclic);
  }

 private:
  using Steps = std::vector<AnyStep<S>>;

  explicit DefaultUpdate(const Options& options) : options_(&options) {}

  [[gnu::cold]] void add_momentum(Steps& steps, Curvature curvature) const {
    if (options_->momentum) steps.emplace_back(Momentum(options_->momentum_delta, curvature));
  }

  /// A block that is solved well forgets its start, so its momentum comes after: the next blocks
  /// then answer the extrapolated factor.
  [[gnu::cold]] void add_extrapolation(Steps& steps, const AnyConstraint<S>& constraint) const {
    add_momentum(steps, Curvature::diagonal);
    steps.emplace_back(Projection(constraint));
  }

  [[nodiscard, gnu::cold]] Steps steps_for(const AnyConstraint<S>& constraint, bool last) const {
    Steps steps;
    const auto project_gradient = [&](Curvature curvature, auto size) {
      add_momentum(steps, curvature);
      steps.emplace_back(GradientDescent(size));
      steps.emplace_back(Projection(constraint));
    };
    switch (options_->step) {
      case StepRule::automatic:
        steps.emplace_back(Minimize(constraint));
        if (options_->momentum && !last) add_extrapolation(steps, constraint);
        break;
      case StepRule::columns:
        add_momentum(steps, Curvature::diagonal);
        steps.emplace_back(ColumnDescent(constraint));
        break;
      case StepRule::lipschitz:
        project_gradient(Curvature::spectral_norm, LipschitzStep{});
        break;
      case StepRule::diagonal:
        project_gradient(Curvature::row_sums, DiagonalStep{});
        break;
      case StepRule::spectral:
        project_gradient(Curvature::spectral_norm, SpectralStep{});
        break;
      case StepRule::constant:
        project_gradient(Curvature::spectral_norm, ConstantStep(options_->step_size.value_or(0)));
        break;
    }
    return steps;
  }

  [[gnu::cold]] void add_block(FactorId id, const Steps& steps) {
    if (options_->order == UpdateOrder::random) {
      for (const AnyStep<S>& step : steps) parts_.emplace_back(Block(id, Steps{step}));
    } else {
      parts_.emplace_back(Block(id, steps).shuffled(options_->order == UpdateOrder::recursive));
    }
  }

  const Options* options_;
  std::vector<AnyUpdate<S>> parts_;
};

}  // namespace btd::detail
