#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "btd/constraints/composition.hpp"
#include "btd/constraints/norms.hpp"
#include "btd/solve/default_update.hpp"
#include "btd/update/rescale.hpp"

namespace btd::detail {

/// The pipelines of a fit.
template <Real S>
struct Plan {
  AnyUpdate<S> update;
  /// Runs first, if some constraints hold only at the end.
  std::optional<AnyUpdate<S>> relaxed = {};

  /// Of the constraints that hold at the end.
  std::vector<std::pair<FactorId, std::string>> names = {};

  /// Every step is a descent step, if its constraint is convex.
  bool orderly = false;
};

/// Turns a user's constraints and options into a Plan.
template <Real S>
class Planner {
 public:
  [[gnu::cold]] static Plan<S> plan(const Workspace<S>& workspace,
                                    const Constraints<S>& constraints, const Options& options) {
    for (const auto& entry : constraints.entries()) {
      if (entry.factor) static_cast<void>(workspace.index_of(*entry.factor));
    }
    Planner during(workspace, constraints);
    Planner at_end(workspace, constraints);
    bool relaxes = options.rescale;
    for (int f = 0; f < workspace.size(); ++f) {
      const FactorLayout layout = workspace.layout(f).whole();
      const AnyConstraint<S> always =
          constraints.find(layout.id, layout.shape, When::always).value_or(unconstrained);
      const auto end = constraints.find(layout.id, layout.shape, When::end);
      during.constraints_.push_back(always);
      at_end.constraints_.push_back(end ? both(always, *end, layout.shape) : always);
      relaxes = relaxes || end;
    }
    std::vector<std::pair<FactorId, std::string>> names;
    names.reserve(at_end.constraints_.size());
    for (int f = 0; f < workspace.size(); ++f)
      names.emplace_back(workspace.layout(f).id, at(at_end.constraints_, f).name());
    Plan<S> plan{at_end.build(options), {}, std::move(names)};
    plan.orderly = options.step != StepRule::constant &&
                   (options.order == UpdateOrder::cyclic || options.order == UpdateOrder::grouped);
    if (options.rescale) during.relax_simplices();
    if (relaxes) plan.relaxed = during.build(options);
    return plan;
  }

 private:
  Planner(const Workspace<S>& workspace, const Constraints<S>& stated)
      : workspace_(&workspace), stated_(&stated) {}

  [[nodiscard]] ConstraintTraits traits(int f) const {
    return at(constraints_, f).traits(workspace_->layout(f).whole().shape);
  }

  [[gnu::cold]] AnyUpdate<S> build(const Options& options) {
    hand_over_scales(options.step == StepRule::automatic);
    for (int f = 0; f < workspace_->size(); ++f)
      at(constraints_, f) = stated_->in_use(at(constraints_, f), workspace_->layout(f));
    return DefaultUpdate<S>::build(*workspace_, constraints_, options, rescalings_);
  }

  /// A constraint that only sets the scale of each component costs the fit nothing, if another
  /// factor can take the weight. It becomes a Rescale. A simplex on whole components is one of
  /// these; steps other than the default are for study, and project on it.
  [[gnu::cold]] void hand_over_scales(bool with_simplices) {
    for (const Link& link : workspace_->model().structure().links) {
      const auto taker = std::find_if(link.begin(), link.end(), [&](FactorMode member) {
        const ConstraintTraits found = traits(member.factor);
        return found.cone && !found.coupled.contains(member.mode) && is_plain(member.factor);
      });
      for (const FactorMode& member : link) {
        const FactorLayout& layout = workspace_->layout(member.factor);
        ConstraintTraits found = traits(member.factor);
        const bool simplex = with_simplices && found.simplex_total > 0;
        found.scaling = found.scaling || simplex;
        if (taker == link.end() || !is_plain(member.factor) ||
            !scales_slices(found, layout.shape, member.mode)) {
          continue;
        }
        AnyConstraint<S>& constraint = at(constraints_, member.factor);
        if (simplex) constraint = summing_to(found.simplex_total, member.mode);
        rescalings_.emplace_back(Rescale(layout.id, stated_->in_use(constraint, layout),
                                         workspace_->layout(taker->factor).id));
        rescaled_.push_back(member.factor);
        constraint = Interval(traits(member.factor).bounds);
      }
    }
  }

  /// Nonnegative slices, scaled to this sum.
  static AnyConstraint<S> summing_to(double sum, int mode) {
    return compose(AnyConstraint<S>(nonnegative), AnyConstraint<S>(scaled(slices(mode), 1, sum)));
  }

  /// Neither frozen nor rescaled.
  [[nodiscard]] bool is_plain(int f) const {
    return workspace_->frozen(f) == 0 && std::count(rescaled_.begin(), rescaled_.end(), f) == 0;
  }

  /// Relaxes every simplex to nonnegativity. One that lies within a component fixed that
  /// component's sum, which a Rescale now does.
  [[gnu::cold]] void relax_simplices() {
    std::ptrdiff_t fixed_sums = 0;
    for (int f = 0; f < workspace_->size(); ++f) {
      const ConstraintTraits found = traits(f);
      const FactorLayout layout = workspace_->layout(f).whole();
      if (found.simplex_total <= 0) continue;
      at(constraints_, f) = nonnegative;
      if (found.coupled.contains(layout.component_mode)) continue;
      double sum = found.simplex_total;
      for (int d = 0; d < layout.shape.order(); ++d) {
        if (d == layout.component_mode || found.coupled.contains(d)) continue;
        sum *= static_cast<double>(layout.shape[d]);
      }
      at(constraints_, f) = summing_to(sum, layout.component_mode);
      ++fixed_sums;
    }
    hand_over_scales(false);
    if (fixed_sums == 0 || std::ssize(rescalings_) < fixed_sums) {
      refuse(
          "rescale needs a simplex within each component of one factor, such as on the core's "
          "fibres, and another factor that is free to take the weight: not frozen, bounded or "
          "rescaled itself");
    }
  }

  const Workspace<S>* workspace_;
  const Constraints<S>* stated_;
  std::vector<AnyConstraint<S>> constraints_;  ///< One for each factor.
  std::vector<AnyUpdate<S>> rescalings_;
  std::vector<int> rescaled_;
};

}  // namespace btd::detail
