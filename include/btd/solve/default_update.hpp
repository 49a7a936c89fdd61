#pragma once

#include <vector>

#include "btd/solve/constraints.hpp"
#include "btd/solve/options.hpp"
#include "btd/update/any_update.hpp"
#include "btd/update/column_descent.hpp"
#include "btd/update/projection.hpp"

namespace btd::detail {

template <Real S>
using Steps = std::vector<AnyStep<S>>;

/// The steps that the options ask for on one factor. `extrapolates` allows the default step its
/// momentum.
template <Real S>
Steps<S> default_steps(const AnyConstraint<S>& constraint, const Options& options,
                       bool extrapolates) {
  Steps<S> steps;
  const auto add_momentum = [&](Curvature curvature) {
    if (options.momentum) steps.emplace_back(Momentum(options.momentum_delta, curvature));
  };
  switch (options.step) {
    case StepRule::automatic:
      if (KNOB("PRE", 0) != 0) add_momentum(Curvature::diagonal);
      steps.emplace_back(Minimize(constraint));
      // A block that is solved well forgets its start, so the momentum comes after: the next
      // blocks then answer the extrapolated factor.
      if (options.momentum && extrapolates && KNOB("POST", 1) != 0) {
        add_momentum(Curvature::diagonal);
        steps.emplace_back(Projection(constraint));
      }
      break;
    case StepRule::columns:
      add_momentum(Curvature::diagonal);
      steps.emplace_back(ColumnDescent(constraint));
      break;
    case StepRule::lipschitz:
      add_momentum(Curvature::spectral_norm);
      steps.emplace_back(GradientDescent(LipschitzStep{}));
      steps.emplace_back(Projection(constraint));
      break;
  }
  return steps;
}

/// The pipeline that `factorize` builds from a constraint for each factor.
template <Real S>
AnyUpdate<S> default_update(const Workspace<S>& workspace,
                            const std::vector<AnyConstraint<S>>& constraints,
                            const Options& options) {
  std::vector<AnyUpdate<S>> blocks;
  for (int f = 0; f < workspace.size(); ++f) {
    if (workspace.free_components(f) == 0) continue;
    const bool extrapolates = workspace.model().structure().streamed != f || KNOB("ALL", 0) != 0;
    blocks.emplace_back(
        Block(workspace.layout(f).id, default_steps(at(constraints, f), options, extrapolates)));
  }
  return BlockedUpdate(std::move(blocks));
}

}  // namespace btd::detail
